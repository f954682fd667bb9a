#pragma once

#include <libdeflate.h>

#include <optional>
#include <string_view>

#include "image/codecs/numbers.hpp"

namespace millstream::detail {

inline constexpr std::string_view png_signature = "\x89PNG\r\n\x1A\n";

/// A length, a type, the data, and the checksum of type and data.
struct PngChunk {
  /// Takes the next chunk off `file`, if all of it is there.
  static std::optional<PngChunk> take(std::string_view& file) {
    const std::size_t size = 12 + std::size_t{number_at(file, 0, 4, std::endian::big)};
    if (size > file.size()) return std::nullopt;
    const std::string_view whole = file.substr(0, size);
    file.remove_prefix(size);
    return PngChunk{whole, whole.substr(4, 4), whole.substr(8, size - 12)};
  }

  /// A small first letter marks a chunk that a decoder may ignore.
  bool is_ancillary() const { return type[0] >= 'a' && type[0] <= 'z'; }
  bool is_sound() const {
    return libdeflate_crc32(0, &whole[4], whole.size() - 8) ==
           number_at(whole, whole.size() - 4, 4, std::endian::big);
  }

  std::string_view whole;
  std::string_view type;
  std::string_view data;
};

}  // namespace millstream::detail
