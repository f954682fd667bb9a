#include "millstream/pipeline/position.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <cinttypes>
#include <cstdio>

#include "millstream/pipeline/error.hpp"

namespace millstream {

// A position takes the lowest version that can hold it. Version 2 has probes.
std::string to_string(const Position& position) {
  std::string text = fmt::format(
      "millstream-position {} seed={} pass={} items={} samples={} skipped={} chain={:016x} data={:016x}",
      position.probes.empty() ? 1 : 2, position.seed, position.pass, position.items, position.samples,
      position.skipped, position.chain, position.data);
  if (!position.probes.empty()) text += " probes=" + position.probes;
  return fmt::format("{} check={:08x}", text, XXH32(text.data(), text.size(), 0));
}

Position Position::parse(std::string_view text) {
  const std::size_t start = text.find("millstream-position ");
  if (start == std::string_view::npos) throw Error("not a reader's position");
  const std::string line(text.substr(start, text.find_last_not_of(" \t\r\n") + 1 - start));
  if (!line.starts_with("millstream-position 1 ") && !line.starts_with("millstream-position 2 "))
    throw Error("the position was written by a later version of Millstream");

  Position read;
  // Writing it again is the check of every field.
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
  std::sscanf(line.c_str(),
              "%*s %*s seed=%" SCNu64 " pass=%" SCNu64 " items=%" SCNu64 " samples=%" SCNu64
              " skipped=%" SCNu64 " chain=%" SCNx64 " data=%" SCNx64,
              &read.seed, &read.pass, &read.items, &read.samples, &read.skipped, &read.chain, &read.data);
  constexpr std::string_view key = " probes=";
  if (const std::size_t at = line.find(key); at != std::string::npos)
    read.probes = line.substr(at + key.size(), line.rfind(' ') - at - key.size());
  if (to_string(read) != line) throw Error("the position is damaged");
  return read;
}

}  // namespace millstream
