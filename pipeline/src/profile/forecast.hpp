#pragma once

#include <string>

#include "millstream/pipeline/profile.hpp"

namespace millstream::detail {

/// How long the work should take on its threads and cores, apart from the start of its passes.
double modelled_seconds(const Profile& work);

/// How long the first item of each pass was awaited while the run's resources stood idle, if that mattered.
double idle_start_seconds(const Profile& work);

/// The samples a second to expect if the `work` that was measured became `changed`.
double rate_after(const Profile& work, const Profile& changed);

/// What the profile counts: a chain that awaits worker processes sees only their batches.
const char* unit_of(const Profile& profile, bool plural = true);

/// To three digits, as in "26,400".
std::string rounded_text(double number);

}  // namespace millstream::detail
