#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace millstream::command {

/// Writes one line to standard error, with control characters spelt out and without the secrets of URLs. A
/// log that is closed or full is not an error.
void log(std::string_view line);
/// Calls `log` for each line of a text.
void log_lines(std::string_view lines);
/// Writes one line to standard error, as `log` does, even after `silence_log`.
void log_on_every_rank(std::string_view line);
/// Makes `log` and `log_lines` write nothing. `train` calls it on every rank but rank 0.
void silence_log();

/// Warns that skipped samples are listed in the file `list`, unless none was skipped or `list` is empty.
void warn_of_quarantine(std::uint64_t skipped, const std::string& list);

}  // namespace millstream::command
