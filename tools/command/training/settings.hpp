#pragma once

#include "millstream/command/training.hpp"

namespace millstream::command {

/// Fills in the flags that the command line has left out, and completes `training` with what they come to.
void settle_training(Flags& flags, Training& training);

}  // namespace millstream::command
