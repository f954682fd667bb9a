#pragma once

#include <array>
#include <cstdint>

namespace millstream::detail::jpeg {

/// A number for each of the 8 × 8 frequencies, at the places that `place_of` gives. The constant term, DC,
/// comes first.
struct alignas(64) Block {
  std::array<std::int16_t, 64> values;
};

/// Blocks are stored as the inverse transform multiplies them. Rows and columns both go in the order 0, 4, 2,
/// 6, 1, 3, 5, 7, and each two rows are interleaved.
constexpr int place_of(int row, int column) {
  constexpr std::array rank{0, 4, 2, 5, 1, 6, 3, 7};
  return rank[row] / 2 * 16 + rank[column] * 2 + rank[row] % 2;
}

}  // namespace millstream::detail::jpeg
