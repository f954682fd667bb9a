#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Progress and warnings go to standard error, with control characters spelt out. A log that is closed or full
// stops nothing.
namespace millstream::command {

void log(std::string_view line);
void log_lines(std::string_view lines);
void log_on_every_rank(std::string_view line);
/// For every rank but the first, which would only repeat it.
void silence_log();

/// Says where skipped samples are listed, if there are any and such a list.
void warn_of_quarantine(std::uint64_t skipped, const std::string& list);

}  // namespace millstream::command
