#include "millstream/pipeline/pad.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "millstream/pipeline/map.hpp"

namespace millstream::detail {
namespace {

/// Whether `value` is one of an integer type's, or is within the range of a half.
template <Element E>
bool can_hold(double value) {
  if constexpr (std::integral<E>) {
    return value == std::trunc(value) && value >= static_cast<double>(std::numeric_limits<E>::min()) &&
           value < std::exp2(std::numeric_limits<E>::digits);
  } else {
    return sizeof(E) > 2 || !std::isfinite(value) || std::isfinite(static_cast<float>(static_cast<E>(value)));
  }
}

template <Element E>
Tensor padded_rows(const Column& column, std::int64_t rows, std::int64_t length, double value) {
  if (!can_hold<E>(value))
    throw Error(fmt::format("column '{}' is {}, which cannot hold {}", column.name, to_string(column.dtype()),
                            value));
  std::vector<E> values(rows * length, static_cast<E>(value));
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::span<const E> given = column.row<E>(row);
    std::copy_n(given.data(), given.size(), values.begin() + row * length);
  }
  return Tensor::from(std::move(values), {rows, length});
}

template <class... E>
constexpr auto padders_of(ElementList<E...>) {
  return std::array{padded_rows<E>...};
}

Batch pad_column(const Batch& batch, const std::string& name, const PadOptions& options) {
  if (batch.size() == 0) return batch;
  const Column& column = batch[name];
  if (column.layout != Layout::ragged)
    throw Error(fmt::format("column '{}' is not ragged", name),
                "a vector or a Ragged tensor makes one that is");

  const auto offsets = column.offsets.values<std::int32_t>();
  const auto rows = static_cast<std::int64_t>(batch.size());
  std::vector<std::int32_t> lengths(rows);
  std::int32_t length = options.length;
  for (std::int64_t row = 0; row < rows; ++row) {
    lengths[row] = offsets[row + 1] - offsets[row];
    length = std::max(length, lengths[row]);
    if (options.length > 0 && length > options.length) {
      throw Error(
          batch.origins()[row], {},
          fmt::format("column '{}' has {} values, more than the length of {}", name, length, options.length),
          "filter or shorten such samples before the batch");
    }
  }

  constexpr std::array by_dtype = padders_of(Elements());
  std::vector<Column> columns(batch.columns().begin(), batch.columns().end());
  columns[&column - batch.columns().data()] = {
      by_dtype.at(static_cast<std::size_t>(column.dtype()))(column, rows, length, options.value), name};
  columns.push_back({Tensor::from(std::move(lengths), {rows}), name + "_lengths"});
  return batch.with_columns(std::move(columns));
}

}  // namespace

Reader<Batch> padded(const Reader<Batch>& batches, const std::string& column, const PadOptions& options) {
  return batches | map({.name = "pad", .version = version_of(column, options.value, options.length)},
                       [column, options](const Batch& batch) { return pad_column(batch, column, options); });
}

}  // namespace millstream::detail
