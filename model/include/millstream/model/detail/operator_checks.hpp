#pragma once

#include <string>
#include <vector>

#include "millstream/model/scope.hpp"

namespace millstream::detail {

struct OperatorCheck {
  /// Rounding in float32 stays well within this, and TF32, which keeps ten bits, does not.
  static constexpr double tolerance = 5e-5;

  bool passed() const { return error <= tolerance; }

  std::string type;
  /// The largest difference from the CPU in any result or gradient, over the largest value in that result.
  double error = 0;
};

/// Runs every type of operator, forward and backward, in `scope` and on the CPU, from the same inputs.
std::vector<OperatorCheck> compare_operators_with_cpu(Scope& scope);

/// The libraries that do the scope's arithmetic.
std::string describe_maths(Scope& scope);

}  // namespace millstream::detail
