#pragma once

#include <filesystem>

#include "millstream/pipeline/error.hpp"

namespace millstream::detail {

/// What `count_gpus` throws if NVIDIA's driver is installed, but fails.
class BrokenDriver : public Error {
 public:
  using Error::Error;
};

/// Whether one of the PCI devices in that folder is a GPU of NVIDIA's. It needs no driver.
bool has_nvidia_card(const std::filesystem::path& devices = "/sys/bus/pci/devices");

/// Given what `count_gpus` threw: whether the machine has a GPU all the same, which the user has not hidden.
bool gpu_is_present(const Error& failure);

}  // namespace millstream::detail
