#include "millstream/model/sparse.hpp"

#include <algorithm>
#include <vector>

namespace millstream {
namespace {

template <class E>
Tensor as_list(std::vector<E> values) {
  const Shape shape{std::ssize(values)};
  return Tensor::from(std::move(values), shape);
}

}  // namespace

SparseNames transposed_names(const std::string& matrix) { return SparseNames(matrix + ".transposed"); }
std::string touched_name(const std::string& matrix) { return matrix + ".touched"; }

std::map<std::string, Tensor> transpose_sparse(const std::string& matrix, const Column& column) {
  const auto indices = column.indices.values<std::int32_t>();
  const auto offsets = column.offsets.values<std::int32_t>();
  const auto values = column.values<float>();

  // Entries keep their order within a column, which fixes the order of each gradient's sum.
  std::vector<std::uint64_t> order(indices.size());
  std::vector<std::int32_t> row_of(indices.size());
  for (std::int32_t row = 0; row + 1 < std::ssize(offsets); ++row) {
    for (std::int32_t entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
      order[entry] = static_cast<std::uint64_t>(indices[entry]) << 32U | static_cast<std::uint32_t>(entry);
      row_of[entry] = row;
    }
  }
  std::ranges::sort(order);

  std::vector<std::int32_t> touched;
  std::vector<std::int32_t> starts;
  std::vector<std::int32_t> rows(order.size());
  std::vector<float> moved(order.size());
  for (std::int32_t i = 0; i < std::ssize(order); ++i) {
    const auto entry = static_cast<std::uint32_t>(order[i]);
    if (touched.empty() || touched.back() != indices[entry]) {
      touched.push_back(indices[entry]);
      starts.push_back(i);
    }
    rows[i] = row_of[entry];
    moved[i] = values[entry];
  }
  starts.push_back(static_cast<std::int32_t>(order.size()));

  const SparseNames names = transposed_names(matrix);
  return {{names.values, as_list(std::move(moved))},
          {names.indices, as_list(std::move(rows))},
          {names.offsets, as_list(std::move(starts))},
          {touched_name(matrix), as_list(std::move(touched))}};
}

}  // namespace millstream
