#pragma once

#include "millstream/pipeline/device.hpp"
#include "millstream/trainer/ranks.hpp"

// Each of these sums known numbers as training sums gradients, and throws an Error if a result is wrong.
// That is a RunFault if NCCL cannot be loaded.
namespace millstream::detail {

/// All of several ranks call this together. It sums through MPI and, if `device` is a GPU, through NCCL.
void check_all_reduce(const Ranks& ranks, Device device);

/// Sums over the first `gpus` GPUs of this process, each as a rank on a thread of its own. It needs no MPI.
void check_all_reduce_on_gpus(int gpus);

}  // namespace millstream::detail
