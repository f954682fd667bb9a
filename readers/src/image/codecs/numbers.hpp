#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace millstream::detail {

/// The unsigned number of up to four bytes at `place`, or 0 if it does not lie within `bytes`.
inline std::uint32_t number_at(std::string_view bytes, std::size_t place, std::size_t size,
                               std::endian order) {
  if (place > bytes.size() || size > bytes.size() - place) return 0;
  std::uint32_t number = 0;
  for (std::size_t i = 0; i < size; ++i)
    number = number << 8U |
             static_cast<std::uint8_t>(bytes[place + (order == std::endian::big ? i : size - 1 - i)]);
  return number;
}

}  // namespace millstream::detail
