#include "millstream/pipeline/stage_options.hpp"

#include <fmt/format.h>

namespace millstream::detail {

std::string shortest(double number) { return fmt::format("{}", number); }

void add_setting(std::string& version, std::string_view text) { version.append(1, ' ').append(text); }
void add_setting(std::string& version, std::int64_t number) { add_setting(version, std::to_string(number)); }

}  // namespace millstream::detail
