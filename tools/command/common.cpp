#include "commands.hpp"

namespace millstream::command {

NetworkOptions Common::network() const {
  const NetworkOptions on_cpu{.seed = seed, .scope = {.threads = threads}};
  if (device == "cpu" || (device == "auto" && Device::best() == Device::cpu())) return on_cpu;

  const NetworkOptions on_gpu{.seed = seed, .scope = {.device = Device::cuda()}};
  try {
    const Scope trial(on_gpu.scope);  // A driver alone is not enough: a model also needs cuBLAS and cuDNN.
  } catch (const Error& error) {
    if (device == "cuda") throw;
    log(std::string("warning: using the CPU, because ") + error.what());
    return on_cpu;
  }
  return on_gpu;
}

}  // namespace millstream::command
