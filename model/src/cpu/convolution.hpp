#pragma once

#include "buffer.hpp"
#include "kernels/backend.hpp"
#include "workers.hpp"

namespace millstream::detail {

/// Convolves by Winograd's method where that suits the shape, and otherwise directly. With channels last, the
/// taps under one row of a filter lie side by side in the image, so all three direct products are tiles over
/// a copy that has a border of zeros.
class Convolver {
 public:
  explicit Convolver(Workers& workers) : workers_(&workers) {}

  void forward(const Convolution& shape, const float* x, const float* filter, const float* bias, float* y);
  void input_gradient(const Convolution& shape, const float* dy, const float* filter, float* dx);
  void filter_gradient(const Convolution& shape, const float* x, const float* dy, float* dfilter);

 private:
  void correlate(const Convolution& shape, const float* x, const float* panels, const float* bias, float* y);
  float* empty_panels(const Convolution& shape);

  Workers* workers_;
  Buffer panels_;  // [filters / 16][taps][16]: the filter, or parts of its gradient.
  Buffer transformed_;
};

}  // namespace millstream::detail
