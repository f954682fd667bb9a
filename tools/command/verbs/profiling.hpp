#pragma once

#include "flags/commands.hpp"

namespace millstream::command {

/// What every kind of `profile` does with its batches.
Report profile_all(const Reader<Batch>& batches, const Reading& flags, const Profiling& profiling,
                   const Common& common);

/// Adds "bottleneck", "verdict" and "stages".
void add_profile(Report& report, const Profile& profile);

}  // namespace millstream::command
