#pragma once

#include <span>

#include "flags.hpp"

namespace millstream::command {

/// If the command is `train`, joins the processes that were launched with this one. PaddlePaddle's
/// --trainer_count used several GPUs from one process, so then it throws std::invalid_argument with the line
/// to run instead.
void join_ranks(Invocation& invocation, std::span<const char* const> arguments);

}  // namespace millstream::command
