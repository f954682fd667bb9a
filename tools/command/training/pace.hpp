#pragma once

#include <cstdint>

#include "millstream/command/report.hpp"

namespace millstream::command {

/// Logs the reader's profile, and adds that and the rate of training to the report.
void report_pace(const Profile& input, std::uint64_t samples, Report& report);

}  // namespace millstream::command
