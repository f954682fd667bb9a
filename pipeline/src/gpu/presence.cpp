#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>

#include "millstream/pipeline/detail/gpu_presence.hpp"

namespace millstream::detail {
namespace {

/// CUDA stops at the first entry that is neither a number nor a UUID, such as "-1" or Slurm's "NoDevFiles".
bool names_a_gpu(std::string_view list) {
  return list.find_first_of("0123456789") == 0 || list.starts_with("GPU-") || list.starts_with("MIG-");
}

}  // namespace

bool has_nvidia_card(const std::filesystem::path& devices) {
  std::error_code none;
  return std::ranges::any_of(std::filesystem::directory_iterator(devices, none), [](const auto& device) {
    std::string vendor;
    std::string kind;
    std::ifstream(device.path() / "vendor") >> vendor;
    std::ifstream(device.path() / "class") >> kind;
    return vendor == "0x10de" && kind.starts_with("0x03");  // NVIDIA also makes bridges and sound devices.
  });
}

bool gpu_is_present(const Error& failure) {
  const char* visible = secure_getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && !names_a_gpu(visible)) return false;
  return dynamic_cast<const BrokenDriver*>(&failure) != nullptr || has_nvidia_card();
}

}  // namespace millstream::detail
