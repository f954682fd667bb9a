#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "millstream/pipeline/error.hpp"
#include "millstream/pipeline/position.hpp"
#include "millstream/pipeline/share.hpp"

namespace millstream {
namespace detail {
struct Phrasebook;
}  // namespace detail

enum class OnError : std::uint8_t {
  fail,  ///< The consumer gets the sample's Error, and the run ends.
  skip,  ///< The sample is left out, and its batch is one short.
};

/// How to run one pass. The callbacks run on the consumer's thread, and may throw to end the run.
struct OpenOptions {
  std::uint64_t seed = 0;
  std::uint64_t pass = 0;
  /// 0 means `available_cores()`. oneTBB's process-wide limit caps it.
  int threads = 0;
  /// Samples per message between stages. 0 sizes them from their measured cost.
  std::size_t chunk_size = 0;
  /// The limit in bytes on queues, shuffle buffers, caches and pinned buffers. 0 means half of the memory
  /// of the machine or container, divided among the ranks that a launcher has started on it.
  std::size_t memory = 0;
  /// Where to resume. It brings its own seed and pass, so those may be left out.
  std::optional<Position> from;
  /// For training in several processes, which must agree on the seed, the pass and the data.
  Share share;
  /// Keeps what each thread did when, the rate over time and the slowest samples, for the Profile.
  bool timeline = false;

  OnError on_error = OnError::fail;
  /// A pass fails once more than this share of its samples has been skipped. So that a few cannot do that,
  /// the share is of at least 1,000 samples while the pass runs, and at least 100 at its end.
  double max_skipped = 0.1;
  /// Told of each skipped sample; see `quarantine`. If it is empty, each is a warning.
  std::function<void(const Error&)> on_skip;

  /// Each time the consumer has waited this long for one item, a warning names the stage and file that hold
  /// things up.
  std::chrono::milliseconds stall_after = std::chrono::seconds(30);
  /// If it is empty, warnings go to standard error.
  std::function<void(const std::string& warning)> on_warning;
  /// Called twenty times a second while the consumer waits, so that it can give up or attend to a signal.
  std::function<void()> on_wait;

  /// The command and the Python package set this, so that a profile's advice is in their words.
  std::shared_ptr<const detail::Phrasebook> phrasebook;
};

/// The cores that this process may use, given its affinity and its rank's share of its container's CPU quota.
int available_cores();

}  // namespace millstream
