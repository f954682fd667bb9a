#include "sparse_input.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

namespace millstream {
namespace {

struct Entry {
  std::int32_t row;
  std::int32_t column;
  float value;
};

constexpr unsigned digit_bits = 12;

/// One pass of a radix sort by column: `put(place, entry)` gets each entry that `for_each` gives. Entries
/// keep their order within a column, and that fixes the order of each gradient's sum.
template <class ForEach, class Put>
void sort_by_digit(std::span<const std::int32_t> columns, unsigned shift, const ForEach& for_each,
                   const Put& put) {
  const auto digit = [shift](std::int32_t column) {
    return (static_cast<std::uint32_t>(column) >> shift) % (1U << digit_bits);
  };
  std::array<std::uint32_t, 1U << digit_bits> places{};
  for (const std::int32_t column : columns) ++places[digit(column)];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
  for_each([&](const Entry entry) { put(places[digit(entry.column)]++, entry); });
}

/// Calls `put(place, entry)` with each entry of a CSR matrix, and its place in the order of columns.
template <class Put>
void sort_by_column(std::span<const float> values, std::span<const std::int32_t> columns,
                    std::span<const std::int32_t> offsets, const Put& put) {
  const auto by_row = [=](const auto& take) {
    for (std::int32_t row = 0; row + 1 < std::ssize(offsets); ++row) {
      for (std::int32_t i = offsets[row], end = offsets[row + 1]; i < end; ++i)
        take({row, columns[i], values[i]});
    }
  };
  const auto bits = static_cast<unsigned>(
      std::bit_width(std::accumulate(columns.begin(), columns.end(), 0U, std::bit_or<std::uint32_t>())));
  if (bits <= digit_bits) return sort_by_digit(columns, 0, by_row, put);

  thread_local std::vector<Entry> kept;  // Fresh pages would cost more than the sort.
  kept.resize(std::max(kept.size(), 2 * columns.size()));
  std::span<Entry> sorted = std::span(kept).last(columns.size());
  std::span<Entry> next = std::span(kept).first(columns.size());
  const auto as_sorted = [&](const auto& take) { std::ranges::for_each(sorted, take); };
  const auto to_next = [&](std::uint32_t place, const Entry& entry) { next[place] = entry; };
  sort_by_digit(columns, 0, by_row, to_next);
  for (unsigned shift = digit_bits;; shift += digit_bits) {
    std::swap(sorted, next);
    if (shift + digit_bits >= bits) return sort_by_digit(columns, shift, as_sorted, put);
    sort_by_digit(columns, shift, as_sorted, to_next);
  }
}

}  // namespace

SparseNames transposed_names(const std::string& matrix) { return SparseNames(matrix + ".transposed"); }
std::string touched_name(const std::string& matrix) { return matrix + ".touched"; }

SparseTranspose transpose_sparse(const Column& column) {
  const auto indices = column.indices.values<std::int32_t>();
  const auto offsets = column.offsets.values<std::int32_t>();
  const auto values = column.values<float>();
  if (offsets.empty() || offsets.front() != 0 || !std::ranges::is_sorted(offsets) ||
      offsets.back() != std::ssize(indices) || values.size() != indices.size()) {
    throw std::invalid_argument("the offsets of the sparse column '" + column.name +
                                "' must rise from 0 to the number of its values");
  }

  // All four arrays are one block, because the C library would hand several back to the system each time.
  const auto size = static_cast<std::int32_t>(indices.size());
  const std::shared_ptr<void> memory(::operator new((4 * indices.size() + 1) * sizeof(float)),
                                     [](void* block) { ::operator delete(block); });
  auto* const moved = static_cast<float*>(memory.get());
  auto* const rows = static_cast<std::int32_t*>(memory.get()) + size;
  std::int32_t* const touched = rows + size;
  std::int32_t* const starts = touched + size;
  sort_by_column(values, indices, offsets, [=](std::uint32_t place, const Entry& entry) {
    moved[place] = entry.value;
    rows[place] = entry.row;
    touched[place] = entry.column;
  });

  std::int64_t count = 0;
  for (std::int32_t i = 0, last = 0; i < size; ++i) {
    // A branch on whether the column is new would often be mispredicted.
    const std::int32_t next = touched[i];
    touched[count] = next;
    starts[count] = i;
    count += static_cast<int>(i == 0) | static_cast<int>(std::exchange(last, next) != next);
  }
  starts[count] = size;
  return {{{memory, moved}, DType::float32, {size}},
          {{memory, rows}, DType::int32, {size}},
          {{memory, starts}, DType::int32, {count + 1}},
          {{memory, touched}, DType::int32, {count}}};
}

std::map<std::string, Tensor> as_variables(const std::string& matrix, const SparseTranspose& transpose) {
  const SparseNames names = transposed_names(matrix);
  return {{names.values, transpose.values},
          {names.indices, transpose.indices},
          {names.offsets, transpose.offsets},
          {touched_name(matrix), transpose.touched}};
}

}  // namespace millstream
