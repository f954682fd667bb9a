#pragma once

#include "millstream/command/outputs.hpp"
#include "page.hpp"

namespace millstream::command {

/// Throws an Error now for a file that `save_profile` could not write after the run.
void expect_writable(const ProfileFiles& files);
void save_profile(const ProfileFiles& files, const Subject& subject);

}  // namespace millstream::command
