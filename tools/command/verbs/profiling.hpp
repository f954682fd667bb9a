#pragma once

#include "millstream/command/reading.hpp"

namespace millstream::command {

/// Adds the flags that `profile` has in place of those with which `read` writes.
void add_profiling(Flags& flags, Reading& reading, Profiling& profiling);

/// What every kind of `profile` does with its batches.
Report profile_all(const Reader<Batch>& batches, const Reading& flags, const Profiling& profiling,
                   const Common& common);

[[noreturn]] void throw_no_sample();

}  // namespace millstream::command
