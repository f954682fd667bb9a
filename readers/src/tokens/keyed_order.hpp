#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "millstream/pipeline/random.hpp"

namespace millstream::detail {

/// The number at `place` in the random order of 0 to count - 1 that `key` chooses. It needs no table, so any
/// place takes the same short time. Changing it changes every user's batches.
///
/// A Feistel network permutes the numbers below a power of two, and is applied again until the result is
/// below `count` (Black and Rogaway, 2002).
inline std::uint64_t in_keyed_order(std::uint64_t place, std::uint64_t count, std::uint64_t key) {
  // Halves of one or two bits would make some orders far likelier than others.
  const unsigned bits = std::max<unsigned>(std::bit_width(count - 1), 6);
  const unsigned low_bits = bits / 2;
  const std::uint64_t low_mask = (std::uint64_t{1} << low_bits) - 1;
  const std::uint64_t high_mask = (std::uint64_t{1} << (bits - low_bits)) - 1;
  do {
    std::uint64_t low = place & low_mask;
    std::uint64_t high = place >> low_bits;
    for (std::uint64_t round = 0; round < 8; round += 2) {
      high = (high + Random({key + (low << 3U) + round}).bits()) & high_mask;
      low = (low + Random({key + (high << 3U) + round + 1}).bits()) & low_mask;
    }
    place = high << low_bits | low;
  } while (place >= count);
  return place;
}

}  // namespace millstream::detail
