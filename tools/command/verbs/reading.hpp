#pragma once

#include "flags/commands.hpp"

namespace millstream::command {

[[noreturn]] void throw_no_sample();

/// What every kind of `read` or `profile` does with its batches.
Report read_all(const Reader<Batch>& batches, const Reading& flags, const Common& common);

}  // namespace millstream::command
