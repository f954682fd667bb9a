#include "millstream/pipeline/detail/gpu.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "gpu/cuda/module.hpp"
#include "millstream/pipeline/detail/module.hpp"

namespace millstream {
namespace {

template <class Function>
Function* driver_function(const char* name) {
  return reinterpret_cast<Function*>(detail::module_function(
      "cuda_driver", name, "libcuda comes with NVIDIA's driver; without one, use the CPU"));
}

}  // namespace

Device Device::best() {
  static const Device best = [] {
    try {
      detail::count_gpus();
      return cuda();
    } catch (const Error&) {
      return cpu();
    }
  }();
  return best;
}

std::string to_string(Device device) {
  return device == Device::cpu() ? "cpu" : fmt::format("cuda:{}", device.index());
}

namespace detail {

int count_gpus() { return driver_function<decltype(millstream_count_gpus)>("millstream_count_gpus")(); }

std::shared_ptr<Gpu> open_gpu(Device device) {
  static std::mutex mutex;
  static std::map<int, std::shared_ptr<Gpu>> opened;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<Gpu>& gpu = opened[device.index()];
  if (gpu) return gpu;
  if (const int count = count_gpus(); device.index() < 0 || device.index() >= count) {
    throw Error(
        fmt::format("there is no {}: the GPUs are numbered from 0 to {}", to_string(device), count - 1));
  }
  driver_function<decltype(millstream_open_gpu)>("millstream_open_gpu")(device.index(), gpu);
  return gpu;
}

void Gpu::copy_and_wait(void* to, const void* from, std::size_t bytes, Stream stream) {
  if (bytes == 0) return;
  const auto done = make_event();
  copy(to, from, bytes, stream);
  record(done.get(), stream);
  synchronize(done.get());
}

void with_batch_size(std::size_t size, const std::function<void()>& work) {
  try {
    work();
  } catch (const OutOfGpuMemory& error) {
    throw Error(fmt::format("{} for a batch size of {}", error.cause(), size), "use a smaller batch size");
  }
}

}  // namespace detail
}  // namespace millstream
