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

/// One stage's counters for a run. A stage has its own counters even if it runs fused with its neighbours.
/// `batch` appears as two stages: `gather` collects samples into groups, and `batch` copies them into
/// columns.
struct StageProfile {
  double cpu_seconds_per_item() const { return items > 0 ? cpu_seconds / static_cast<double>(items) : 0; }

  std::string name;
  std::uint64_t items = 0;  ///< The samples or batches that the stage emitted, including failed ones.
  std::uint64_t bytes = 0;  ///< The total size of the items that the stage emitted.
  /// The stage's time on a core, summed over threads. Time lost to other programs is in no counter.
  double cpu_seconds = 0;
  /// The time that the stage's calls waited for storage, a process, a lock or a GPU, summed over threads.
  double asleep_seconds = 0;
  /// The time that the stage was idle because it had no input. Neighbouring maps share this figure.
  double starved_seconds = 0;
  /// The time that the stage was idle because its results had not been taken. Neighbouring maps share it.
  double blocked_seconds = 0;
  /// The most bytes that the stage held at once, in a buffer, a cache, its results or the queue after it.
  std::size_t memory = 0;

  bool serial = false;     ///< Whether the stage is a source or a sequence, and so runs on one thread.
  bool blocking = false;   ///< Whether the stage is marked as Blocking, and so waits on extra threads.
  bool cacheable = false;  ///< Whether a cache could stand in for the stage, and none does yet.
  int most_calls = 0;      ///< The greatest number of the stage's calls that were in progress at once.

  int inputs = 1;            ///< How many stages feed this stage. A source has no inputs.
  bool takes_gil = false;    ///< Whether the stage calls Python, so that its calls mostly take turns.
  bool names_files = false;  ///< Whether the results refer to files, whose versions a cache must check.
  std::uint64_t chunks = 0;  ///< How many chunks, or runs of items that travel together, the stage emitted.
  std::size_t reserved = 0;  ///< The part of `memory` that is a shuffle's buffer or a cache, and not a queue.
  /// The most items that the stage emits in one pass, if the run has come far enough to tell.
  std::optional<std::uint64_t> pass_items;
  /// For the stage `cache_lookup`, how many of its items were found in the cache.
  std::optional<std::uint64_t> hits;
};

/// The counters of a run's copies to a GPU, timed by CUDA events.
struct CopyProfile {
  std::uint64_t bytes = 0;     ///< The total size of the copies.
  double seconds = 0;          ///< The time that the copies were in progress.
  double blocked_seconds = 0;  ///< The time that copies waited for the consumer's work on earlier batches.
  double awaited_seconds = 0;  ///< The time that the consumer's stream waited for copies.
};

/// A stretch of time in which one thread worked for one stage.
struct TimeSpan {
  std::string thread;  ///< The name of the thread, or of the GPU's copy stream.
  std::string stage;
  double start = 0;    ///< In seconds from the start of the run.
  double seconds = 0;  ///< The length of the span.
};

/// A snapshot of a run's progress.
struct Moment {
  double seconds = 0;              ///< The time since the start of the run.
  std::uint64_t samples = 0;       ///< The samples that the consumer had taken by then.
  double cpu_seconds = 0;          ///< The CPU time of the whole process since the start of the run.
  std::size_t resident_bytes = 0;  ///< The resident memory of the whole process.
};

/// A sample on which one stage took long.
struct SlowSample {
  std::string origin;  ///< Where the sample came from, such as `train/gt.txt:412`.
  std::string stage;
  double seconds = 0;  ///< The time that the stage took on this sample.
};

/// Where the time of a run went. Every run keeps these counters, and Run::profile gives them. `to_string`
/// makes a report of a profile, and `verdict` names its bottleneck. With `MILLSTREAM_PROFILE=1` in the
/// environment, every run prints its report to standard error when it ends.
///
///     auto run = batches.open({.timeline = true});
///     for (const Batch& batch : run) step(batch);
///     std::cout << to_string(run.profile());
///     std::ofstream("trace.json") << to_trace(run.profile());
struct Profile {
  /// A timeline ends once it has this many spans.
  static constexpr std::size_t most_spans = 200'000;

  double samples_per_second() const { return seconds > 0 ? static_cast<double>(samples) / seconds : 0; }
  /// How long the consumer waited for input, or how long its stream on the GPU did, whichever is longer.
  double waited_seconds() const;
  /// Adds the profile of another run, such as the next pass, as if it had followed this run. Throws
  /// `std::invalid_argument` if the stages differ, unless this profile is still empty.
  Profile& operator+=(const Profile& other);

  /// The counters of every stage. Each stage comes after the stages that feed it.
  std::vector<StageProfile> stages;
  /// The counters of the loop that takes the results. Its starved time is its wait for the reader.
  StageProfile consumer;
  std::optional<CopyProfile> copy;  ///< Present if the chain prefetches to a GPU.
  std::vector<TimeSpan> timeline;   ///< What each thread did when. Needs OpenOptions::timeline.

  std::uint64_t samples = 0;       ///< The samples that the consumer has taken, in batches or singly.
  std::uint64_t skipped = 0;       ///< The failed samples that were left out.
  double seconds = 0;              ///< The wall-clock time of the run.
  double start_seconds = 0;        ///< The part of `seconds` that the consumer waited for its first item.
  int threads = 1;                 ///< The number of threads that the run computed on.
  int cores = 1;                   ///< The number of cores that the process may use.
  int ranks = 1;                   ///< The number of ranks that shared each batch.
  std::size_t memory_limit = 0;    ///< The run's memory limit, in bytes.
  std::size_t machine_memory = 0;  ///< This rank's share of the machine's or container's memory, in bytes.

  /// At most a few hundred snapshots, spread over the whole run. Needs OpenOptions::timeline.
  std::vector<Moment> history;
  /// The samples on which a stage took longest, the slowest first. Needs OpenOptions::timeline.
  std::vector<SlowSample> slowest;

  /// Internal: how advice is spelt for the command or for Python. If this is null, advice is spelt as C++.
  std::shared_ptr<const detail::Phrasebook> phrasebook;
};

/// The report of a profile, for people to read: a table with one row for each stage, and then the verdict.
std::string to_string(const Profile& profile);

/// The profile's timeline as Trace Event JSON, which Perfetto opens. The trace has a track for each thread
/// and for a GPU's copy stream. The run must have been opened with OpenOptions::timeline.
std::string to_trace(const Profile& profile);

}  // namespace millstream
