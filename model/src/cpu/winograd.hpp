#pragma once

#include "buffer.hpp"
#include "kernels/backend.hpp"
#include "workers.hpp"

/// 3 x 3 convolutions in a quarter of the multiplications. `memory` is for their own use.
namespace millstream::detail::winograd {

bool suits(const Convolution& shape);

/// `panels` is the filter, [filters / 16][9][channels][16].
void correlate(Workers& workers, Buffer& memory, const Convolution& shape, const float* x,
               const float* panels, const float* bias, float* y);
/// The result is laid out like those panels, and lies in `memory`.
const float* filter_gradient(Workers& workers, Buffer& memory, const Convolution& shape, const float* x,
                             const float* dy);

}  // namespace millstream::detail::winograd
