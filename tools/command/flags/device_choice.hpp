#pragma once

#include <functional>
#include <string>

#include "millstream/command/common.hpp"

namespace millstream::command {

/// Settles the value of --device. `trial` throws an Error if the work cannot be done on a GPU. Then "cuda"
/// passes that on, and "auto" gives the CPU, with one warning if the machine does have a GPU.
Device choose_device(const std::string& choice, const std::function<void(Device)>& trial,
                     const Common& common = {});

/// The GPU of this rank, among the `gpus` that it can see.
Device own_gpu(const Ranks& ranks, int gpus);

}  // namespace millstream::command
