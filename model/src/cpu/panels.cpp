#include "panels.hpp"

#include <algorithm>

#include "tile.hpp"

namespace millstream::detail {
namespace {

/// Writes the transpose of 8 x 8 values into a panel.
void turn_square(const float* from, Index stride, float* to) {
  std::array<Vector, vector_width> rows;
  for (Index i = 0; i < vector_width; ++i) rows[i] = load(from + i * stride);
  // Three rounds interleave single values, then pairs, then fours.
  for (const Index i : {0, 2, 4, 6}) {
    const Vector low = __builtin_shufflevector(rows[i], rows[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
    rows[i + 1] = __builtin_shufflevector(rows[i], rows[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
    rows[i] = low;
  }
  std::array<Vector, vector_width> halves;
  for (Index i = 0; i < vector_width / 2; ++i) {
    const Index first = i / 2 * 4 + i % 2;
    halves[2 * i] = __builtin_shufflevector(rows[first], rows[first + 2], 0, 1, 8, 9, 4, 5, 12, 13);
    halves[2 * i + 1] = __builtin_shufflevector(rows[first], rows[first + 2], 2, 3, 10, 11, 6, 7, 14, 15);
  }
  for (Index i = 0; i < vector_width / 2; ++i) {
    store(to + i * panel_width, __builtin_shufflevector(halves[i], halves[i + 4], 0, 1, 2, 3, 8, 9, 10, 11));
    store(to + (i + 4) * panel_width,
          __builtin_shufflevector(halves[i], halves[i + 4], 4, 5, 6, 7, 12, 13, 14, 15));
  }
}

/// The first `rows` by `columns`, which are whole squares, in the order in which they lie.
void pack_squares(const Matrix& matrix, Index rows, Index columns, float* panels) {
  const auto [from, depth, all_columns, row_stride, column_stride] = matrix;
  if (column_stride == 1) {
    for (Index top = 0; top < rows; top += vector_width) {
      for (Index left = 0; left < columns; left += panel_width) {
        for (Index k = top; k < top + vector_width; ++k)
          std::memcpy(panels + left * depth + k * panel_width, from + k * row_stride + left,
                      2 * sizeof(Vector));
      }
    }
    return;
  }
  for (Index left = 0; left < columns; left += vector_width) {
    float* half = panels + left / panel_width * panel_width * depth + left % panel_width;
    for (Index top = 0; top < rows; top += vector_width)
      turn_square(from + left * column_stride + top, column_stride, half + top * panel_width);
  }
}

}  // namespace

void pack_panels(const Matrix& matrix, float* panels) {
  const auto [from, depth, columns, row_stride, column_stride] = matrix;
  const bool has_runs = row_stride == 1 || column_stride == 1;
  const Index whole_rows = has_runs ? depth / vector_width * vector_width : 0;
  const Index whole_columns = columns / panel_width * panel_width;
  pack_squares(matrix, whole_rows, whole_columns, panels);

  if (whole_columns < columns) std::fill_n(panels + whole_columns * depth, depth * panel_width, 0.0F);
  for (Index j = whole_rows < depth ? 0 : whole_columns; j < columns; ++j) {
    float* column = panels + j / panel_width * panel_width * depth + j % panel_width;
    for (Index k = j < whole_columns ? whole_rows : 0; k < depth; ++k)
      column[k * panel_width] = from[k * row_stride + j * column_stride];
  }
}

}  // namespace millstream::detail
