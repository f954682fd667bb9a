#include "pace.hpp"

#include <fmt/format.h>

#include "millstream/command/log.hpp"

namespace millstream::command {

void report_pace(const Profile& input, std::uint64_t samples, Report& report) {
  const double share = input.waited_seconds() / input.seconds;
  log_lines(fmt::format("Trained for {:.1f} s, and waited for input {:.2f}% of that time.\n\n{}",
                        input.seconds, 100 * share, to_string(input)));
  report.add_rate(samples, input.seconds).add("input_wait", share).add_profile(input);
}

}  // namespace millstream::command
