#pragma once

#include "millstream/command/outputs.hpp"
#include "millstream/pipeline/open_options.hpp"
#include "page.hpp"

namespace millstream::command {

/// Throws an Error now for a file that `save_profile` could not write after the run.
void expect_writable(const ProfileFiles& files);
/// Has the run also put the messages of its first few skipped samples in `skips`, which must outlive it.
void note_first_skips(OpenOptions& open, std::vector<std::string>& skips);
void save_profile(const ProfileFiles& files, const Subject& subject);

}  // namespace millstream::command
