#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace millstream {

/// A place in one pass over one chain. It holds no stage's state, only counts and fingerprints.
///
///     save(to_string(run.position()));
///     for (auto& batch : batches.open({.from = Position::parse(load())})) step(batch);
struct Position {
  /// Throws an Error unless `text` came from `to_string`.
  static Position parse(std::string_view text);

  bool operator==(const Position&) const = default;

  std::uint64_t seed = 0;
  std::uint64_t pass = 0;
  std::uint64_t items = 0;    ///< Consumed or skipped: batches, if that is what the chain gives.
  std::uint64_t samples = 0;  ///< In those items, skipped ones included.
  std::uint64_t skipped = 0;  ///< A rank sees only its own, and counts each once for every rank.
  std::uint64_t chain = 0;    ///< A hash of the stages' names and versions.
  std::uint64_t data = 0;     ///< A hash of what the sources list.
  std::string probes;         ///< Short hashes of the contents of a few of the files that they list.
};

/// One line of ASCII.
std::string to_string(const Position& position);

}  // namespace millstream
