#include "sparse_input.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <stdexcept>
#include <vector>

namespace millstream {
namespace {

template <class E>
Tensor as_list(std::vector<E> values) {
  const Shape shape{std::ssize(values)};
  return Tensor::from(std::move(values), shape);
}

struct Entry {
  std::int32_t row;
  std::int32_t column;
  float value;
};

/// A radix sort, which leaves its result in either array. Entries keep their order within a column, and that
/// fixes the order of each gradient's sum.
std::span<const Entry> sorted_by_column(std::span<Entry> entries, std::span<Entry> moved) {
  constexpr unsigned digit_bits = 12;
  std::uint32_t used_bits = 0;
  for (const Entry& entry : entries) used_bits |= static_cast<std::uint32_t>(entry.column);
  for (unsigned shift = 0; shift < 32 && used_bits >> shift != 0; shift += digit_bits) {
    const auto digit = [shift](const Entry& entry) {
      return (static_cast<std::uint32_t>(entry.column) >> shift) % (1U << digit_bits);
    };
    std::array<std::uint32_t, 1U << digit_bits> places{};
    for (const Entry& entry : entries) ++places[digit(entry)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (const Entry& entry : entries) moved[places[digit(entry)]++] = entry;
    std::swap(entries, moved);
  }
  return entries;
}

}  // namespace

SparseNames transposed_names(const std::string& matrix) { return SparseNames(matrix + ".transposed"); }
std::string touched_name(const std::string& matrix) { return matrix + ".touched"; }

std::map<std::string, Tensor> transpose_sparse(const std::string& matrix, const Column& column) {
  const auto indices = column.indices.values<std::int32_t>();
  const auto offsets = column.offsets.values<std::int32_t>();
  const auto values = column.values<float>();
  if (offsets.empty() || offsets.front() != 0 || !std::ranges::is_sorted(offsets) ||
      offsets.back() != std::ssize(indices) || values.size() != indices.size()) {
    throw std::invalid_argument("the offsets of the sparse column '" + column.name +
                                "' must rise from 0 to the number of its values");
  }

  thread_local std::vector<Entry> kept;  // Fresh pages would cost more than the sort.
  kept.resize(std::max(kept.size(), 2 * indices.size()));
  const std::span<Entry> by_row = std::span(kept).first(indices.size());
  for (std::int32_t row = 0; row + 1 < std::ssize(offsets); ++row) {
    for (std::int32_t i = offsets[row]; i < offsets[row + 1]; ++i) by_row[i] = {row, indices[i], values[i]};
  }
  const std::span<const Entry> entries = sorted_by_column(by_row, std::span(kept).last(indices.size()));

  std::vector<std::int32_t> touched(entries.size());
  std::vector<std::int32_t> starts(entries.size() + 1);
  std::vector<std::int32_t> rows(entries.size());
  std::vector<float> moved(entries.size());
  std::size_t count = 0;
  for (std::int32_t i = 0, last = -1; i < std::ssize(entries); ++i) {
    // A branch on whether the column is new would often be mispredicted.
    count += entries[i].column != last ? 1 : 0;
    touched[count - 1] = last = entries[i].column;
    starts[count] = i + 1;
    rows[i] = entries[i].row;
    moved[i] = entries[i].value;
  }
  touched.resize(count);
  starts.resize(count + 1);

  const SparseNames names = transposed_names(matrix);
  return {{names.values, as_list(std::move(moved))},
          {names.indices, as_list(std::move(rows))},
          {names.offsets, as_list(std::move(starts))},
          {touched_name(matrix), as_list(std::move(touched))}};
}

}  // namespace millstream
