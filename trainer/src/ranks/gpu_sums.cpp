#include "gpu_sums.hpp"

#include "millstream/pipeline/detail/module.hpp"

namespace millstream::detail {

std::shared_ptr<GpuSums> open_gpu_sums(Device device) {
  std::shared_ptr<GpuSums> sums;
  reinterpret_cast<decltype(&millstream_open_nccl)>(
      module_function("nccl", "millstream_open_nccl", "install NVIDIA's NCCL library",
                      {"NCCL", "build where CMake finds CUDA and NCCL"}))(open_gpu(device), sums);
  return sums;
}

std::shared_ptr<GpuSums> connect_gpus(const Ranks& ranks, Device device) {
  if (!ranks.any(device != Device::cpu())) return nullptr;
  if (ranks.any(device == Device::cpu()))
    throw Error("some ranks have a GPU and some have none", "give every rank a GPU, or use the CPU on all");
  std::shared_ptr<GpuSums> sums = open_gpu_sums(device);
  transport_of(ranks).watch(sums);
  sums->connect(ranks.broadcast(ranks.rank() == 0 ? sums->make_id() : ""), ranks.share());
  return sums;
}

}  // namespace millstream::detail
