#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace millstream {

/// A place in one pass over one chain, from which a later run can resume. A position holds only counts and
/// hashes, so it does not depend on the threads or on how far the run had read ahead.
///
///     save(to_string(run.position()));
///     for (auto& batch : batches.open({.from = Position::parse(load())})) step(batch);
struct Position {
  /// Reads the text that `to_string` wrote. Throws an Error if the text is not a position, is damaged, or is
  /// in a later release's format.
  static Position parse(std::string_view text);

  bool operator==(const Position&) const = default;

  std::uint64_t seed = 0;     ///< The OpenOptions::seed of the run.
  std::uint64_t pass = 0;     ///< The OpenOptions::pass of the run.
  std::uint64_t items = 0;    ///< The items consumed or skipped, which are batches if the chain gives those.
  std::uint64_t samples = 0;  ///< The samples in the consumed items, including skipped samples.
  /// The samples skipped. A rank sees only its own failures, so it multiplies them by the number of ranks.
  std::uint64_t skipped = 0;
  std::uint64_t chain = 0;  ///< A hash of the stages' names, versions and settings.
  std::uint64_t data = 0;   ///< A hash of the data that the sources list.
  std::string probes;       ///< Short hashes of the contents of a few files that the sources list.
};

/// The position as one line of about 150 ASCII characters, which Position::parse reads.
std::string to_string(const Position& position);

}  // namespace millstream
