#pragma once

#include <vector>

#include "backend.hpp"
#include "cpu/workers.hpp"

namespace millstream::detail {

/// Direct convolution. With channels last, the taps under one row of a filter lie side by side in the
/// image, so all three products are tiles over a copy that has a border of zeros.
class Convolver {
 public:
  explicit Convolver(Workers& workers) : workers_(&workers) {}

  void forward(const Convolution& shape, const float* x, const float* filter, const float* bias, float* y);
  void input_gradient(const Convolution& shape, const float* dy, const float* filter, float* dx);
  void filter_gradient(const Convolution& shape, const float* x, const float* dy, float* dfilter);

 private:
  void correlate(const Convolution& shape, const float* x, const float* bias, float* y);

  Workers* workers_;
  std::vector<float> panels_;  // [filters / 16][taps][16]: the filter, or parts of its gradient.
};

}  // namespace millstream::detail
