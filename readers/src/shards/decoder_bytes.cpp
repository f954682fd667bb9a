#include "shards/decoder_bytes.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "millstream/pipeline/detail/files.hpp"

namespace millstream::detail {
namespace {

std::size_t header_byte(std::string_view header, std::size_t place) {
  return place < header.size() ? static_cast<std::uint8_t>(header[place]) : 0;
}

/// The first block's header lists its filters, and ends in a checksum. The last filter is LZMA2.
std::size_t xz_dictionary(std::string_view start) {
  const std::string_view header = start.substr(0, 12 + 4 * header_byte(start, 12));
  const std::size_t filter = header.rfind("\x21\x01");
  if (filter == std::string_view::npos || filter < 14) return 0;
  const std::size_t code = std::min<std::size_t>(header_byte(header, filter + 2), 40);
  return (2 + code % 2) << (code / 2 + 11);
}

std::size_t zstd_window(std::string_view start) {
  const std::size_t flags = header_byte(start, 4);
  if ((flags & 0x20U) == 0) {
    const std::size_t code = header_byte(start, 5);
    return (8 + code % 8) << (code / 8 + 7);
  }
  // The window of a single segment is its whole content, whose size follows the dictionary's number.
  const std::size_t first = 5 + std::array<std::size_t, 4>{0, 1, 2, 4}[flags % 4];
  std::size_t size = 0;
  for (std::size_t left = std::size_t{1} << (flags / 64); left > 0; --left)
    size = size << 8U | header_byte(start, first + left - 1);
  return std::min(size, std::size_t{1} << 42U);
}

}  // namespace

std::size_t decoder_bytes(const std::string& path) {
  const std::string bytes = first_bytes(path, 64);
  std::string_view start = bytes;
  if (start.starts_with("BZh")) return 400'000 * (header_byte(start, 3) % 16);
  if (start.starts_with("\xfd\x37zXZ")) return xz_dictionary(start);
  // pzstd puts a skippable frame of 12 bytes first.
  if (start.size() > 12 && start.starts_with("\x50\x2a\x4d\x18\x04")) start.remove_prefix(12);
  return start.starts_with("\x28\xb5\x2f\xfd") ? zstd_window(start) : 0;
}

}  // namespace millstream::detail
