#pragma once

#include <optional>
#include <string>
#include <vector>

#include "millstream/pipeline/profile.hpp"

namespace millstream {

/// A change that would raise the rate.
struct Advice {
  /// The flags to add, or the code to write, in the language of the program that reads.
  std::string change;
  /// Says where the change goes, and what it would give.
  std::string sentence;
  double expected_samples_per_second = 0;
};

/// What limits the rate of a run, and what to do about it.
struct Verdict {
  /// "consumer", "copy", "storage", or the name of a stage.
  std::string bottleneck;
  /// The finding, the advice, and the rates to expect.
  std::vector<std::string> sentences;
  /// The best first. Each piece's rate is for that change alone.
  std::vector<Advice> advice;
};

Verdict verdict(const Profile& profile);

/// The samples a second to expect with this many cores, and as many threads.
double expected_rate(const Profile& profile, int cores);

/// The samples a second to expect once the best cache is as full as the memory limit lets it be, if a stage
/// can have one. If the run has not shown how long a pass is, its samples so far stand for the pass.
std::optional<double> expected_rate_with_cache(const Profile& profile);

}  // namespace millstream
