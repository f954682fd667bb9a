#include "remote/settings.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <cstdlib>

#include "millstream/pipeline/error.hpp"

namespace millstream::remote {
namespace {

/// The number in a variable, which may end in one of `units`. Each is 1,024 times the one before.
double number_in(const char* name, const char* fallback, double least, double most, const char* expected,
                 std::string_view units = {}) {
  const std::string text = variable({name}, fallback);
  double number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string unit = in_small_letters(end);
  const std::size_t power = unit.size() == 1 ? units.find(unit) + 1 : 0;
  number = std::ldexp(number, 10 * static_cast<int>(power));
  if (failure == std::errc() && (unit.empty() || power > 0) && number >= least && number <= most)
    return number;
  throw RunFault(fmt::format("{} is '{}', and must be {}", name, text, expected));
}

}  // namespace

Settings Settings::from_environment() {
  return {.timeout = std::chrono::duration<double>(
              number_in("MILLSTREAM_REMOTE_TIMEOUT", "20", 0.01, 1e6, "a number of seconds")),
          .attempts = static_cast<int>(number_in("MILLSTREAM_REMOTE_ATTEMPTS", "10", 1, 1e6, "at least 1")),
          .cache = variable({"MILLSTREAM_REMOTE_CACHE"}),
          .cache_size =
              static_cast<std::uint64_t>(number_in("MILLSTREAM_REMOTE_CACHE_SIZE", "10G", 0x1p22, 0x1p60,
                                                   "a size of at least 4M, such as 200G", "kmgt"))};
}

std::string variable(std::initializer_list<const char*> names, std::string_view fallback) {
  for (const char* name : names) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): Millstream never sets a variable.
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return std::string(fallback);
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text = text.substr(0, text.find_last_not_of(blanks) + 1);
  return text.empty() ? text : text.substr(text.find_first_not_of(blanks));
}

std::string in_small_letters(std::string_view text) {
  std::string small(text);
  for (char& c : small) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c | ' ') : c;
  return small;
}

}  // namespace millstream::remote
