#include "millstream/pipeline/detail/probes.hpp"

#include <fmt/format.h>

namespace millstream::detail {

// Each probe is two hexadecimal digits, and 00 is none.
std::string probes_text(std::span<const std::uint64_t> hashes) {
  std::string text;
  for (const std::uint64_t hash : hashes) text += fmt::format("{:02x}", hash == 0 ? 0 : 1 + hash % 255);
  text.resize(2 * probes_per_source, '0');
  return text;
}

bool files_were_replaced(std::string_view before, std::string_view now) {
  constexpr std::size_t length = 2 * probes_per_source;
  if (before.size() != now.size() || now.size() < length) return false;
  int compared = 0;
  int changed = 0;
  for (std::size_t at = 0; at < length; at += 2) {
    if (before.substr(at, 2) == "00" || now.substr(at, 2) == "00") continue;
    ++compared;
    if (before.substr(at, 2) != now.substr(at, 2)) ++changed;
  }
  return (changed >= 2 && 2 * changed > compared) ||
         files_were_replaced(before.substr(length), now.substr(length));
}

}  // namespace millstream::detail
