#pragma once

#include <memory>

#include "millstream/trainer/detail/transport.hpp"
#include "millstream/trainer/ranks.hpp"

namespace millstream::detail {

/// Loads NCCL. The result is not connected yet.
std::shared_ptr<GpuSums> open_gpu_sums(Device device);

/// Connects the GPUs of all ranks, which call this together. Gives null if they all use the CPU.
std::shared_ptr<GpuSums> connect_gpus(const Ranks& ranks, Device device);

}  // namespace millstream::detail
