#include "commands.hpp"
#include "millstream/pipeline/quarantine.hpp"

namespace millstream::command {

void refuse_to_overwrite(const std::filesystem::path& folder, const char* name) {
  const std::filesystem::path path = folder / name;
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored))
    throw Error(path.native() + " already exists", "choose another folder, or delete it");
}

OpenOptions Common::open() const {
  OpenOptions options{.seed = seed, .threads = threads, .memory = memory, .max_skipped = max_skipped};
  if (on_error == "skip") options.on_error = OnError::skip;
  detail::require(quarantine.empty() || on_error == "skip", "--quarantine needs --on-error skip");
  if (!quarantine.empty()) options.on_skip = millstream::quarantine(quarantine);
  options.on_warning = [](const std::string& warning) { log("warning: " + detail::one_line(warning)); };
  return options;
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
