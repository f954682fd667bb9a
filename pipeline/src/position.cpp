#include "millstream/pipeline/position.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <cinttypes>
#include <cstdio>

#include "millstream/pipeline/error.hpp"

namespace millstream {

std::string to_string(const Position& position) {
  const std::string text = fmt::format(
      "millstream-position 1 seed={} pass={} items={} samples={} skipped={} chain={:016x} data={:016x}",
      position.seed, position.pass, position.items, position.samples, position.skipped, position.chain,
      position.data);
  return fmt::format("{} check={:08x}", text, XXH32(text.data(), text.size(), 0));
}

Position Position::parse(std::string_view text) {
  const std::size_t start = text.find("millstream-position ");
  if (start == std::string_view::npos) throw Error("not a reader's position");
  const std::string line(text.substr(start, text.find_last_not_of(" \t\r\n") + 1 - start));
  if (!line.starts_with("millstream-position 1 "))
    throw Error("the position was written by a later version of Millstream");

  Position read;
  // Writing it again is the check of every field.
  std::sscanf(line.c_str(),
              "%*s 1 seed=%" SCNu64 " pass=%" SCNu64 " items=%" SCNu64 " samples=%" SCNu64 " skipped=%" SCNu64
              " chain=%" SCNx64 " data=%" SCNx64,
              &read.seed, &read.pass, &read.items, &read.samples, &read.skipped, &read.chain, &read.data);
  if (to_string(read) != line) throw Error("the position is damaged");
  return read;
}

}  // namespace millstream
