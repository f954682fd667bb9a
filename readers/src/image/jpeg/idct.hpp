#pragma once

#include <cstddef>
#include <cstdint>

#include "image/jpeg/block.hpp"

namespace millstream::detail::jpeg {

/// The same block of each of several coded units, and where their samples go.
struct BlockRow {
  const Block* first = nullptr;
  std::size_t units = 0;
  std::size_t blocks_in_unit = 0;
  std::uint8_t* samples = nullptr;
  /// In samples: the width of a unit, and the distance between two rows.
  std::size_t unit_width = 0;
  std::size_t stride = 0;
};

/// Multiplies each block by the quantisation `steps`, and makes `side` × `side` samples of it, where `side`
/// is 8, 4, 2 or 1. The arithmetic is that of libjpeg's accurate integer transform.
///
/// False if the coefficients are so large that a sum might leave 16 bits, where libjpeg's versions for
/// different processors disagree. Those of a real picture hardly ever are.
bool inverse_transform(const BlockRow& row, const Block& steps, int side);

}  // namespace millstream::detail::jpeg
