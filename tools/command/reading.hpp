#pragma once

#include "commands.hpp"

namespace millstream::command {

/// What every kind of `read` does with its batches.
Report read_all(const Reader<Batch>& batches, const Reading& flags, const Common& common);

}  // namespace millstream::command
