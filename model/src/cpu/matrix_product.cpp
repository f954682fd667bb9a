#include "matrix_product.hpp"

#include <algorithm>

#include "panels.hpp"
#include "parts.hpp"
#include "tile.hpp"

namespace millstream::detail {
namespace {

using kernels::ceil_div;

// A slice of the right operand is packed into half of the second-level cache, and the left one's rows pass it
// by in order. So both they and the result stream through memory, which the processor's prefetcher follows.
constexpr Index slice_depth = 256;
constexpr Index slice_columns = 256;
constexpr Index block_rows = 768;  // Enough to pay for packing.
constexpr Index turned_rows = 4 * panel_width;

Index round_up(Index count, Index unit) { return ceil_div(count, unit) * unit; }

/// The size of the fewest even shares of `total` that are no larger than `most`, as a multiple of `unit`.
Index even_share(Index total, Index most, Index unit) {
  return total == 0 ? most : round_up(ceil_div(total, ceil_div(total, most)), unit);
}

Matrix part_of(const Matrix& whole, Index top, Index rows, Index left, Index columns) {
  return {whole.data + top * whole.row_stride + left * whole.column_stride, std::min(rows, whole.rows - top),
          std::min(columns, whole.columns - left), whole.row_stride, whole.column_stride};
}

/// One tile's rows of the left operand, which start at `first`, times the panels of `b` from the column
/// `left` on. It takes as many panels at a time as it can.
template <Index Panels = most_panels, Index Height>
[[gnu::always_inline]] inline void multiply_rows(Tile<Height> narrow, const float* first, Index stride,
                                                 Index step, const Matrix& b, const float* panels,
                                                 const Product& out, Index row, Index left = 0) {
  using Wide = Tile<Height, Panels>;
  for (; left + (Panels > 1 ? Wide::columns : 1) <= b.columns; left += Wide::columns) {
    Wide tile;
    tile.add_even(first, stride, step, panels + left * b.rows, b.rows);
    float* corner = out.data + row * out.row_stride + left;
    tile.write(corner, out.row_stride, Panels > 1 ? Wide::columns : std::min(panel_width, b.columns - left),
               out.accumulate ? corner : nullptr, out.row_stride);
  }
  if constexpr (Panels > 1) multiply_rows<Panels / 2>(narrow, first, stride, step, b, panels, out, row, left);
}

/// For `b` of up to `slice_depth` by `slice_columns`.
void multiply_slice(const Matrix& a, const Matrix& b, const Product& out) {
  const Index depth = a.columns;
  thread_local Buffer memory;
  float* const panels = memory.reserve(slice_depth * (slice_columns + turned_rows));
  pack_panels(b, panels);

  if (a.column_stride == 1) {
    return for_tiles(0, a.rows, [&](auto tile, Index row) MILLSTREAM_INLINE {
      multiply_rows(tile, a.data + row * a.row_stride, a.row_stride, 1, b, panels, out, row);
    });
  }

  // A transposed matrix would take a new cache line for each step of the inner loop, so it is packed too.
  float* const turned = panels + slice_depth * slice_columns;
  for (Index top = 0; top < a.rows; top += panel_width) {
    if (top % turned_rows == 0) pack_panels(part_of(a, top, turned_rows, 0, depth).transposed(), turned);
    for_tiles(0, std::min(panel_width, a.rows - top), [&](auto tile, Index row) MILLSTREAM_INLINE {
      multiply_rows(tile, turned + top % turned_rows * depth + row, 1, panel_width, b, panels, out,
                    top + row);
    });
  }
}

/// For `b` of up to `slice_columns`.
void multiply_block(const Matrix& a, const Matrix& b, Product out) {
  const Index depth = even_share(a.columns, slice_depth, vector_width);
  for (Index k = 0; k == 0 || k < a.columns; k += depth, out.accumulate = true)
    multiply_slice(part_of(a, 0, a.rows, k, depth), part_of(b, k, depth, 0, b.columns), out);
}

/// A small weight's gradient over a large batch has too few blocks to share out, so threads share its terms.
bool multiply_in_parts(Workers& workers, Buffer& memory, const Matrix& a, const Matrix& b,
                       const Product& out) {
  constexpr Index least_terms = 2 * slice_depth;
  if (a.column_stride == 1 || std::max(a.rows, b.columns) > slice_columns || a.columns < 2 * least_terms)
    return false;
  const float* sums = sum_by_parts(
      workers, memory, a.columns, least_terms, a.rows * b.columns, [&](Index first, Index end, float* part) {
        multiply_block(part_of(a, 0, a.rows, first, end - first),
                       part_of(b, first, end - first, 0, b.columns), {part, b.columns});
      });
  for (Index i = 0; i < a.rows; ++i) {
    float* row = out.data + i * out.row_stride;
    for (Index j = 0; j < b.columns; ++j) row[j] = sums[i * b.columns + j] + (out.accumulate ? row[j] : 0);
  }
  return true;
}

}  // namespace

void matrix_product(Workers& workers, Buffer& memory, const Matrix& a, const Matrix& b, const Product& out) {
  if (a.rows == 0 || b.columns == 0 || multiply_in_parts(workers, memory, a, b, out)) return;
  // How rows and columns are shared out changes no sum, so it may depend on the threads.
  const Index row_unit = a.column_stride == 1 ? tile_height : panel_width;
  Index rows = even_share(a.rows, block_rows, row_unit);
  Index columns = even_share(b.columns, slice_columns, panel_width);
  while (ceil_div(a.rows, rows) * ceil_div(b.columns, columns) < 2 * workers.count() &&
         std::max(rows, columns) > 2 * panel_width) {
    if (rows > columns) {
      rows = round_up(rows / 2, row_unit);
    } else {
      columns = round_up(columns / 2, panel_width);
    }
  }
  const Index down = ceil_div(a.rows, rows);
  const Index across = ceil_div(b.columns, columns);
  workers.for_each(down * across, rows * (a.columns + panel_width) * columns / panel_width, [&](Index block) {
    const Index top = block / across * rows;
    const Index left = block % across * columns;
    multiply_block(part_of(a, top, rows, 0, a.columns), part_of(b, 0, b.rows, left, columns),
                   {out.data + top * out.row_stride + left, out.row_stride, out.accumulate});
  });
}

}  // namespace millstream::detail
