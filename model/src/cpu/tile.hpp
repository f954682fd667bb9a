#pragma once

#include <array>
#include <cstring>

#include "kernels/lanes.hpp"

/// For a lambda in an inner loop. If it were called, its vectors would pass through memory.
#define MILLSTREAM_INLINE __attribute__((always_inline))

namespace millstream::detail {

using kernels::Index;

/// One register of AVX2.
using Vector = float __attribute__((vector_size(32)));
constexpr Index vector_width = 8;

template <class V = Vector>
[[gnu::always_inline]] inline V load(const float* from) {
  V vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class V>
[[gnu::always_inline]] inline void store(float* to, V vector) {
  // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): it takes `out` for null if that is `base` too.
  std::memcpy(to, &vector, sizeof vector);
}

/// A panel is a dense matrix of this many columns.
constexpr Index panel_width = 2 * vector_width;
constexpr Index tile_height = 6;

/// The widest register. Its width changes none of a tile's sums.
#ifdef __AVX512F__
using Register = float __attribute__((vector_size(64)));
#else
using Register = Vector;
#endif
constexpr Index register_width = sizeof(Register) / sizeof(float);
constexpr Index registers_per_row = panel_width / register_width;
constexpr Index most_panels = registers_per_row == 1 ? 4 : 1;

/// The one inner loop of matrix products and convolutions: up to 6 x 16 sums, which take twelve of AVX2's
/// sixteen registers and leave just enough for the operands. Each row of the left operand has a pointer
/// of its own, so a convolution reads its image in place, with no im2col copy. AVX-512 has room for the sums
/// of several `Panels`, and needs more than one to keep its multipliers busy.
template <Index Height = tile_height, Index Panels = 1>
class Tile {
 public:
  using Rows = std::array<const float*, Height>;
  static constexpr Index columns = Panels * panel_width;

  /// sum[i][j] += left[i][offset + k * step] * panel[k][j], for each k below `depth`. Further panels follow
  /// the first in memory.
  [[gnu::always_inline]] void add(const Rows& left, Index offset, Index step, const float* panel,
                                  Index depth) {
#pragma GCC unroll 2
    for (Index k = 0; k < depth; ++k, offset += step, panel += panel_width) {
      std::array<Register, across> right;
#pragma GCC unroll 4
      for (Index j = 0; j < across; ++j) {
        right[j] = load<Register>(panel + j / registers_per_row * depth * panel_width +
                                  j % registers_per_row * register_width);
      }
#pragma GCC unroll 6
      for (Index i = 0; i < Height; ++i) {
#pragma GCC unroll 4
        for (Index j = 0; j < across; ++j) sums_[i][j] += left[i][offset] * right[j];
      }
    }
  }

  /// The same, for rows that lie `stride` apart.
  [[gnu::always_inline]] void add_even(const float* first, Index stride, Index step, const float* panel,
                                       Index depth) {
    Rows left;
    for (Index i = 0; i < Height; ++i) left[i] = first + i * stride;
    add(left, 0, step, panel, depth);
  }

  /// Writes the first `width` columns, plus what lies at the same place in `base` unless that is null.
  [[gnu::always_inline]] void write(float* out, Index stride, Index width = columns,
                                    const float* base = nullptr, Index base_stride = 0) const {
    if (width == columns) return write_whole(out, stride, base, base_stride);
    std::array<float, Height * columns> sums;
    write_whole(sums.data(), columns, nullptr, 0);
    for (Index i = 0; i < Height; ++i) {
      for (Index j = 0; j < width; ++j)
        out[i * stride + j] = sums[i * columns + j] + (base != nullptr ? base[i * base_stride + j] : 0);
    }
  }

 private:
  static constexpr Index across = Panels * registers_per_row;

  [[gnu::always_inline]] void write_whole(float* out, Index stride, const float* base,
                                          Index base_stride) const {
#pragma GCC unroll 24
    for (Index n = 0; n < across * Height; ++n) {
      const Index i = n / across;
      const Index j = n % across * register_width;
      const Register sum = sums_[i][n % across];
      store(out + i * stride + j, base != nullptr ? sum + load<Register>(base + i * base_stride + j) : sum);
    }
  }

  std::array<std::array<Register, across>, Height> sums_{};
};

/// Covers the rows from `row` to `end` with calls of `body(empty tile, its first row)`. The last tile is as
/// low as it needs to be.
template <Index Height = tile_height, class Body>
[[gnu::always_inline]] inline void for_tiles(Index row, Index end, const Body& body) {
  for (; row + Height <= end; row += Height) body(Tile<Height>(), row);
  if constexpr (Height > 1) {
    if (row < end) for_tiles<Height - 1>(row, end, body);
  }
}

}  // namespace millstream::detail
