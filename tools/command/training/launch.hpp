#pragma once

#include <span>

#include "flags/flags.hpp"

namespace millstream::command {

/// For `train`: joins the processes that were launched with this one.
void join_ranks(Common& common);

/// PaddlePaddle's --trainer_count used several GPUs from one process. For such a `train`, this throws
/// std::invalid_argument with the line to run instead.
void refuse_trainer_count_on_gpus(const Invocation& invocation, std::span<const char* const> arguments);

/// Quoted, if it needs that.
std::string for_a_shell(std::string_view word);

}  // namespace millstream::command
