#pragma once

#include <cuda_runtime_api.h>

#include "kernels/kernel.hpp"

namespace millstream::detail {

/// Queues a kernel on the current GPU's default stream.
cudaError_t launch_on_gpu(const kernels::Kernel& kernel, kernels::Index rows, kernels::Index width);

}  // namespace millstream::detail
