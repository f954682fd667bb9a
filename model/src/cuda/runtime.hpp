#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "kernels/kernel.hpp"
#include "kernels/recurrence.hpp"

// All that needs nvcc or CUDA's runtime. It acts on the current GPU and its default stream.
namespace millstream::detail {

struct RuntimeFacts {
  int version = 0;
  int capability = 0;  ///< 75 is compute capability 7.5.
  /// The blocks of a recurrence that the GPU can hold at once. None if it cannot promise that they all run.
  kernels::Index recurrence_blocks = 0;
};

/// A GPU older than this has none of the kernels, so only its capability is found.
constexpr int least_capability = 75;

cudaError_t start_runtime(RuntimeFacts& facts);
/// Waits for the copy.
cudaError_t download_from_gpu(void* to, const void* from, std::size_t bytes);

cudaError_t launch_on_gpu(const kernels::Kernel& kernel, kernels::Index rows, kernels::Index width);
/// Queues one kernel that runs all the links, which lie in the GPU's memory. Its blocks wait for one another,
/// so the GPU must be able to hold them all at once.
cudaError_t launch_recurrence(const kernels::Link* links, kernels::Index count, kernels::Index blocks);

}  // namespace millstream::detail
