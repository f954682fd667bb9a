#pragma once

#include <optional>
#include <string>
#include <vector>

#include "millstream/pipeline/profile.hpp"

namespace millstream {

/// A change to a chain or to its options that is expected to raise the rate by at least 15%.
struct Advice {
  /// The flags to add or the code to write, spelt for the command, C++ or Python according to where the run
  /// started. A change of several steps has one line for each step.
  std::string change;
  /// A sentence for people to read, which says where the change goes and what rate to expect.
  std::string sentence;
  /// The rate to expect from this change alone.
  double expected_samples_per_second = 0;
};

/// What limits the rate of a run, and what to do about it.
struct Verdict {
  /// The name of the stage that limits the rate, or else `storage`, `copy` for the copies to a GPU, or
  /// `consumer` for your own loop.
  std::string bottleneck;
  /// The finding, the advice and the rates to expect, as the report of a profile prints them.
  std::vector<std::string> sentences;
  /// The changes that would help, the best first. The profiler considers more threads, a cache, a higher
  /// memory limit, a smaller shuffle, marking a stage as blocking, and moving a filter's test into a `map`.
  ///
  /// A cache is sized for a whole pass. If that does not fit, the advice names the memory limit that it
  /// needs, up to three quarters of the machine's memory, and also gives the rate with as many samples as do
  /// fit.
  std::vector<Advice> advice;
};

/// Names the bottleneck of a run, and advises what to change. Each resource below would need some time for
/// the run's work even if it never waited for another, and the resource that needs the most is the
/// bottleneck.
///
/// - The cores need all the CPU time, divided by their number. The verdict then names the costliest stage.
/// - A serial stage, such as a source or a `filter`, needs the time of its calls on its one thread.
/// - Python's GIL needs the CPU time of all Python maps, unless they were seen to run side by side.
/// - `storage` needs the time of a blocking stage's calls, divided by the most that were in progress at once.
/// - `copy` needs the time of the copies to the GPU.
/// - `consumer` needs its time between items and, on a GPU, the time for which copies wait for its stream.
///
/// A consumer that waits for less than a tenth of the time is always the bottleneck.
Verdict verdict(const Profile& profile);

/// The samples a second to expect on `cores` cores, with as many threads. The forecast follows from the
/// serial work, which is that of sources, sequences, Python and the consumer. At best that work overlaps with
/// all the rest, and at worst with none of it, as in Amdahl's law; the forecast takes the time midway between
/// the two. Further cores are assumed to be as fast as the first, which hyperthreads are not.
double expected_rate(const Profile& profile, int cores);

/// The samples a second to expect once the most useful cache is as full as the memory limit allows, or
/// nothing if no stage can be cached. If the run has not shown how long a pass is, its samples so far stand
/// for the whole pass.
std::optional<double> expected_rate_with_cache(const Profile& profile);

}  // namespace millstream
