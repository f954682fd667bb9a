#pragma once

#include "millstream/command/flags.hpp"

namespace millstream::command {

/// Throws an Error if any output that is given would destroy a file.
void guard_outputs(const Flags& flags);

}  // namespace millstream::command
