#pragma once

#include <array>
#include <cstring>

#include "kernels/lanes.hpp"

namespace millstream::detail {

using kernels::Index;

/// The one inner loop of matrix products and convolutions: 6 x 16 sums, which take twelve of AVX2's
/// sixteen registers and leave just enough for the operands. Each row of the left operand has a pointer
/// of its own, so a convolution reads its image in place, with no im2col copy.
class Tile {
 public:
  static constexpr Index rows = 6;
  static constexpr Index columns = 16;
  using Rows = std::array<const float*, rows>;

  /// sum[i][j] += left[i][offset + k * step] * panel[k][j], for each k below `depth`.
  [[gnu::always_inline]] void add(const Rows& left, Index offset, Index step, const float* panel,
                                  Index depth) {
    for (Index k = 0; k < depth; ++k, offset += step, panel += columns) {
      Vector low;
      Vector high;
      std::memcpy(&low, panel, sizeof low);
      std::memcpy(&high, panel + columns / 2, sizeof high);
#pragma GCC unroll 6
      for (Index i = 0; i < rows; ++i) {
        sums_[i][0] += left[i][offset] * low;
        sums_[i][1] += left[i][offset] * high;
      }
    }
  }

  /// Writes the first `height` x `width` sums, plus what lies at the same place in `base`.
  [[gnu::always_inline]] void store(float* out, Index stride, Index height, Index width, const float* base,
                                    Index base_stride) const {
    std::array<std::array<float, columns>, rows> values;
#pragma GCC unroll 6
    for (Index i = 0; i < rows; ++i) {
      const Vector low = sums_[i][0];
      const Vector high = sums_[i][1];
      std::memcpy(values[i].data(), &low, sizeof low);
      std::memcpy(values[i].data() + columns / 2, &high, sizeof high);
    }
    const auto write = [&](Index count) {
      for (Index i = 0; i < height; ++i) {
        // In two steps, since `base` may be `out`.
        for (Index j = 0; j < count; ++j) values[i][j] += base[i * base_stride + j];
        for (Index j = 0; j < count; ++j) out[i * stride + j] = values[i][j];
      }
    };
    width == columns ? write(columns) : write(width);  // The constant makes the common case two vectors.
  }

  /// A base, with stride 0, that adds nothing.
  static constexpr std::array<float, columns> zeros{};

 private:
  using Vector = float __attribute__((vector_size(32)));
  std::array<std::array<Vector, 2>, rows> sums_{};
};

/// Copies `depth` rows of up to 16 columns into a panel, which is dense and filled out with zeros.
inline void pack_panel(const float* from, Index row_stride, Index column_stride, Index depth, Index width,
                       float* panel) {
  for (Index k = 0; k < depth; ++k, from += row_stride, panel += Tile::columns) {
    if (column_stride == 1 && width == Tile::columns) {
      std::memcpy(panel, from, sizeof(float) * Tile::columns);
    } else {
      for (Index j = 0; j < width; ++j) panel[j] = from[j * column_stride];
      for (Index j = width; j < Tile::columns; ++j) panel[j] = 0;
    }
  }
}

}  // namespace millstream::detail
