#pragma once

#include <cstddef>
#include <vector>

#include "millstream/readers/detail/plan.hpp"

namespace millstream::detail {

/// For each pixel of a resize's result along one axis, the weights of a run of source pixels. All runs have
/// one length, so that the loops over them are predictable.
class Taps {
 public:
  /// The weights of this many results lie side by side.
  static constexpr std::size_t stride = 4;

  /// The region starts `offset` into the first of `pixels`, and is `length` long.
  Taps(double offset, double length, int pixels, int results, const Plan& plan);

  int run() const { return run_; }
  /// Where the run starts. It never moves back from one result to the next.
  int first(int result) const { return firsts_[result]; }
  /// The run's first weight. Each next one lies `stride` further on.
  const float* weights(std::size_t result) const {
    return &weights_[result / stride * stride * run_ + result % stride];
  }

 private:
  int run_ = 0;
  std::vector<int> firsts_;
  std::vector<float> weights_;
};

}  // namespace millstream::detail
