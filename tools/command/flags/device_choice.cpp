#include "device_choice.hpp"

#include <utility>

#include "millstream/command/log.hpp"
#include "millstream/pipeline/detail/gpu.hpp"
#include "millstream/pipeline/detail/gpu_presence.hpp"

namespace millstream::command {

Device choose_device(const std::string& choice, const std::function<void(Device)>& trial,
                     const Common& common) {
  if (choice == "cpu") return Device::cpu();
  int gpus = 0;
  try {
    gpus = detail::count_gpus();
    const Device device = own_gpu(common.ranks, gpus);
    trial(device);
    return device;
  } catch (const Error& error) {
    if (choice == "cuda") throw;
    static bool has_warned = false;
    if ((gpus > 0 || detail::gpu_is_present(error)) && !std::exchange(has_warned, true)) {
      log_on_every_rank(common.speaker() + "warning: using the CPU, because " + error.what());
      if (!error.hint().empty()) log_on_every_rank("hint: " + error.hint());
    }
    return Device::cpu();
  }
}

// A scheduler may show each rank only its own GPU.
Device own_gpu(const Ranks& ranks, int gpus) { return Device::cuda(ranks.local_rank() % gpus); }

}  // namespace millstream::command
