#pragma once

#include <functional>
#include <span>

#include "millstream/command/paddle.hpp"

namespace millstream::command {

/// `choose` gets the device that the flag stands for.
void add_use_gpu(Flags& flags, const std::function<void(const std::string&)>& choose);

/// PaddlePaddle's --trainer_count used several GPUs from one process. For a `train` that asks for that, this
/// throws std::invalid_argument with the line to run instead.
void refuse_trainer_count_on_gpus(const Common& common, std::span<const char* const> arguments);

}  // namespace millstream::command
