#pragma once

#include <string>
#include <vector>

#include "millstream/pipeline/verdict.hpp"

namespace millstream::detail {

/// A smaller gain is within the noise of a run.
inline constexpr double least_gain = 1.15;

struct Counsel {
  std::vector<Advice> advice;  ///< The best first.
  /// Sentences about a cache that cannot be advised, or that needs no change.
  std::vector<std::string> remarks;
};

/// Works out the rate under each change that the program could make, and keeps those that would help.
Counsel counsel_for(const Profile& work);

}  // namespace millstream::detail
