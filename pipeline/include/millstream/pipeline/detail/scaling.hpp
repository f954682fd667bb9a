#pragma once

#include <string>
#include <vector>

#include "millstream/pipeline/profile.hpp"

namespace millstream::detail {

/// What more cores would do for a run.
struct Scaling {
  struct Step {
    int cores = 0;
    double samples_per_second = 0;
  };

  /// For twice and eight times the cores that the run could use.
  std::vector<Step> steps;
  /// The stage that takes the longest of those that more cores cannot speed up.
  std::string serial_stage;
  double serial_seconds_per_sample = 0;
  /// From this many cores on, that stage limits the rate.
  double useful_cores = 0;
};

Scaling scaling_of(const Profile& profile);

}  // namespace millstream::detail
