#include "sparse_product.hpp"

#include <algorithm>
#include <array>

#include "parts.hpp"
#include "tile.hpp"

namespace millstream::detail {
namespace {

constexpr Index strip_registers = 8;
constexpr Index strip_columns = strip_registers * register_width;

/// Writes one row: the sum of the terms of the entries from `first` up to `end`.
[[gnu::always_inline]] inline void sum_entries(const kernels::SparseProduct& product, Index first, Index end,
                                               Index width, float* row) {
  for (Index left = 0; left < width; left += strip_columns) {
    std::array<Register, strip_registers> sums{};
    for (Index entry = first; entry < end; ++entry) {
      const auto [value, terms] = product.term(entry, width);
#pragma GCC unroll 8
      for (Index i = 0; i < strip_registers; ++i)
        sums[i] += value * load<Register>(terms + left + i * register_width);
    }
#pragma GCC unroll 8
    for (Index i = 0; i < strip_registers; ++i) store(row + left + i * register_width, sums[i]);
  }
}

}  // namespace

bool has_whole_strips(Index width) { return width > 0 && width % strip_columns == 0; }

void sparse_product(Workers& workers, Buffer& memory, const kernels::SparseProduct& product, Index rows,
                    Index width) {
  if (rows == 0) return;
  constexpr Index least_entries = 32;
  const Index mean_entries = (product.offsets[rows] - product.offsets[0]) / rows;
  if (mean_entries < 2 * least_entries) {
    return workers.for_each(rows, (mean_entries + 1) * width, [product, width](Index row) {
      sum_entries(product, product.offsets[row], product.offsets[row + 1], width, product.out + row * width);
    });
  }

  // Each long row of a transposed batch draws on samples from all over it. A part takes the same share of
  // every row, and so keeps to a stretch of the dense matrix that stays in the cache.
  const auto sum_share = [product, rows, width, mean_entries](Index first, Index end, float* part) {
    for (Index row = 0; row < rows; ++row) {
      const Index start = product.offsets[row];
      const Index entries = product.offsets[row + 1] - start;
      sum_entries(product, start + entries * first / mean_entries, start + entries * end / mean_entries,
                  width, part + row * width);
    }
  };
  const Index size = rows * width;
  std::copy_n(sum_by_parts(workers, memory, mean_entries, least_entries, size, sum_share), size, product.out);
}

}  // namespace millstream::detail
