#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace millstream {
namespace detail {
struct Phrasebook;
}  // namespace detail

/// One stage's account of a run. Times in its calls are summed over threads.
struct StageProfile {
  double cpu_seconds_per_item() const { return items > 0 ? cpu_seconds / static_cast<double>(items) : 0; }

  std::string name;
  std::uint64_t items = 0;  ///< Emitted, failed ones included.
  std::uint64_t bytes = 0;
  double cpu_seconds = 0;
  double asleep_seconds = 0;  ///< In its calls, waiting for storage, a process, a lock or a GPU.
  // Maps that run as one have nothing to do at the same times, so they show the same two figures.
  double starved_seconds = 0;  ///< Idle for want of input.
  double blocked_seconds = 0;  ///< Idle because what it has made has not been taken.
  std::size_t memory = 0;      ///< The most bytes that it held at once.

  bool serial = false;     ///< It is a sequence, so it runs on one thread at a time.
  bool blocking = false;   ///< It is marked as Blocking, so it sleeps on threads of its own.
  bool cacheable = false;  ///< A cache could stand in for it, and none does.
  int most_calls = 0;      ///< That were in progress at once.

  int inputs = 1;            ///< How many stages feed it. A source has none.
  bool takes_gil = false;    ///< It calls Python, so its calls mostly take turns.
  bool names_files = false;  ///< Its results refer to files, whose versions a cache would have to ask for.
  std::uint64_t chunks = 0;  ///< The messages in which its items left it.
  std::size_t reserved = 0;  ///< The part of `memory` that is no queue: a shuffle's buffer, or a cache.
  /// The most items that one pass brings, if the run has come far enough to tell.
  std::optional<std::uint64_t> pass_items;
  /// For the lookup of a cache, how many of its items were found.
  std::optional<std::uint64_t> hits;
};

/// The copies to a GPU, by that GPU's clock.
struct CopyProfile {
  std::uint64_t bytes = 0;
  double seconds = 0;
  double blocked_seconds = 0;  ///< A copy waited for the consumer's work on an earlier batch.
  double awaited_seconds = 0;  ///< The consumer's stream waited for a copy.
};

/// A stretch of one thread's work, in seconds from the start.
struct TimeSpan {
  std::string thread;
  std::string stage;
  double start = 0;
  double seconds = 0;
};

/// How far a run had come at one time, in seconds from the start.
struct Moment {
  double seconds = 0;
  std::uint64_t samples = 0;
  double cpu_seconds = 0;          ///< Of the whole process, since the start.
  std::size_t resident_bytes = 0;  ///< Of the whole process.
};

/// A sample on which one stage took long.
struct SlowSample {
  std::string origin;  ///< "train/gt.txt:412", or a file's name.
  std::string stage;
  double seconds = 0;
};

/// Where the time of a run went.
struct Profile {
  /// A timeline ends once it has this many spans.
  static constexpr std::size_t most_spans = 200'000;

  double samples_per_second() const { return seconds > 0 ? static_cast<double>(samples) / seconds : 0; }
  /// How long the consumer waited for input, or its stream on the GPU did, if that was longer.
  double waited_seconds() const;
  /// Adds another run of the same chain.
  Profile& operator+=(const Profile& other);

  std::vector<StageProfile> stages;  ///< Each after its inputs.
  /// The thread that takes the results, as a stage. It is starved while it waits for them.
  StageProfile consumer;
  std::optional<CopyProfile> copy;
  std::vector<TimeSpan> timeline;  ///< Only with OpenOptions::timeline.

  std::uint64_t samples = 0;  ///< That the consumer has taken, in batches or singly.
  std::uint64_t skipped = 0;  ///< Failed samples that it has passed over.
  double seconds = 0;
  double start_seconds = 0;  ///< The part of `seconds` that the consumer waited for its first item.
  int threads = 1;
  int cores = 1;  ///< That the process may use.
  int ranks = 1;
  std::size_t memory_limit = 0;
  std::size_t machine_memory = 0;  ///< This rank's share of the memory of the machine or container.

  // These two also need OpenOptions::timeline.
  std::vector<Moment> history;      ///< A few hundred moments at most, spread over the whole run.
  std::vector<SlowSample> slowest;  ///< The slowest first.

  /// The words of its advice. Without one, they are C++.
  std::shared_ptr<const detail::Phrasebook> phrasebook;
};

/// A table with one row per stage, and then the verdict.
std::string to_string(const Profile& profile);

/// The timeline as Trace Event JSON, which Perfetto opens.
std::string to_trace(const Profile& profile);

}  // namespace millstream
