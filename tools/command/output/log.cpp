#include "millstream/command/log.hpp"

#include <cstdio>
#include <sstream>

#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/pipeline/error.hpp"

namespace millstream::command {
namespace {
bool log_is_silent = false;
}  // namespace

void log(std::string_view line) {
  if (!log_is_silent) log_on_every_rank(line);
}

void log_lines(std::string_view lines) {
  std::istringstream text{std::string(lines)};
  for (std::string line; std::getline(text, line);) log(line);
}

void log_on_every_rank(std::string_view line) {
  std::fputs((detail::one_line(detail::without_secrets(line)) + '\n').c_str(), stderr);
}

void silence_log() { log_is_silent = true; }

void warn_of_quarantine(std::uint64_t skipped, const std::string& list) {
  if (skipped > 0 && !list.empty()) log("warning: bad samples were skipped, and are listed in " + list);
}

}  // namespace millstream::command
