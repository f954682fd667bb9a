#pragma once

#include <nmmintrin.h>

#include <bit>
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

/// The checksum of TFRecord files, which is the CRC rotated and offset.
inline std::uint32_t masked_crc32c(std::string_view bytes) {
  return std::rotr(crc32c(bytes), 15) + 0xa282ead8U;
}

}  // namespace millstream::detail
