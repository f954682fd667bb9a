#pragma once

#include <cuda_runtime_api.h>

#include "kernels/kernel.hpp"
#include "kernels/recurrence.hpp"

namespace millstream::detail {

/// Queues a kernel on the current GPU's default stream.
cudaError_t launch_on_gpu(const kernels::Kernel& kernel, kernels::Index rows, kernels::Index width);

/// How many blocks of a recurrence each multiprocessor of the current GPU can hold.
cudaError_t recurrence_blocks_per_processor(int* blocks);
/// Queues one kernel that runs all the links, which lie in the GPU's memory. Its blocks wait for one another,
/// so the GPU must be able to hold them all at once.
cudaError_t launch_recurrence(const kernels::Link* links, kernels::Index count, kernels::Index blocks);

}  // namespace millstream::detail
