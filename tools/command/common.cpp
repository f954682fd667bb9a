#include "commands.hpp"

namespace millstream::command {

void refuse_to_overwrite(const std::filesystem::path& folder, const char* name) {
  const std::filesystem::path path = folder / name;
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored))
    throw Error(path.native() + " already exists", "choose another folder, or delete it");
}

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
