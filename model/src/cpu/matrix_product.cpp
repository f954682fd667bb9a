#include "cpu/matrix_product.hpp"

#include <algorithm>

#include "cpu/tile.hpp"

namespace millstream::detail {
namespace {

using kernels::ceil_div;

constexpr Index panel_depth = 256;             // 16 KiB, half of the first-level cache.
constexpr Index block_rows = 32 * Tile::rows;  // Enough to pay for packing the panel.

/// Up to `block_rows` rows by one tile's columns.
void multiply_block(const Matrix& a, const Matrix& b, const Product& out, Index top, Index left) {
  const Index bottom = std::min(a.rows, top + block_rows);
  const Index width = std::min(Tile::columns, b.columns - left);
  alignas(64) std::array<float, panel_depth * Tile::columns> panel;
  for (Index k = 0; k == 0 || k < a.columns; k += panel_depth) {
    const Index depth = std::min(panel_depth, a.columns - k);
    pack_panel(b.data + k * b.row_stride + left * b.column_stride, b.row_stride, b.column_stride, depth,
               width, panel.data());
    const bool adding = out.accumulate || k > 0;
    for (Index row = top; row < bottom; row += Tile::rows) {
      Tile::Rows rows;
      for (Index i = 0; i < Tile::rows; ++i) rows[i] = a.data + std::min(row + i, bottom - 1) * a.row_stride;
      Tile tile;
      tile.add(rows, k * a.column_stride, a.column_stride, panel.data(), depth);
      float* corner = out.data + row * out.row_stride + left;
      tile.store(corner, out.row_stride, std::min(Tile::rows, bottom - row), width,
                 adding ? corner : Tile::zeros.data(), adding ? out.row_stride : 0);
    }
  }
}

}  // namespace

void matrix_product(Workers& workers, const Matrix& a, const Matrix& b, const Product& out) {
  const Index panels = ceil_div(b.columns, Tile::columns);
  workers.for_each(ceil_div(a.rows, block_rows) * panels, std::min(a.rows, block_rows) * a.columns,
                   [&](Index block) {
                     multiply_block(a, b, out, block / panels * block_rows, block % panels * Tile::columns);
                   });
}

}  // namespace millstream::detail
