#pragma once

#include <nmmintrin.h>

#include <cstdint>
#include <string_view>

namespace millstream::detail {

/// The little-endian number at the start of `bytes`, which must be long enough.
template <class Number>
Number number_in(std::string_view bytes) {
  Number number = 0;
  bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
  return number;
}

/// The CRC-32C of `bytes`, which follow bytes whose CRC is `before`.
[[gnu::target("sse4.2")]] inline std::uint32_t crc32c(std::string_view bytes, std::uint32_t before = 0) {
  std::uint64_t wide = ~before;
  for (; bytes.size() >= 8; bytes.remove_prefix(8))
    wide = _mm_crc32_u64(wide, number_in<std::uint64_t>(bytes));
  auto crc = static_cast<std::uint32_t>(wide);
  for (const char byte : bytes) crc = _mm_crc32_u8(crc, static_cast<std::uint8_t>(byte));
  return ~crc;
}

}  // namespace millstream::detail
