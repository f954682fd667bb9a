#include "millstream/pipeline/batch.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <array>
#include <stdexcept>
#include <utility>

namespace millstream {
namespace {

std::array<const Tensor*, 4> arrays(const Column& column) {
  return {&column, &column.offsets, &column.inner_offsets, &column.indices};
}

}  // namespace

std::pair<std::size_t, std::size_t> Column::extent(std::size_t row) const {
  const bool dense = layout == Layout::dense;
  const std::size_t rows = dense ? static_cast<std::size_t>(shape().at(0)) : offsets.size() - 1;
  if (row >= rows) throw std::out_of_range(fmt::format("column '{}' has no row {}", name, row));
  if (dense) return {row * (size() / rows), size() / rows};
  const auto starts = offsets.values<std::int32_t>();
  return {starts[row], starts[row + 1] - starts[row]};
}

struct Batch::Contents {
  std::vector<Column> columns;
  std::vector<Origin> origins;
  std::shared_ptr<const void> keep;
};

Batch::Batch(std::vector<Column> columns, std::vector<Origin> origins, std::shared_ptr<const void> keep)
    : contents_(std::make_shared<const Contents>(
          Contents{std::move(columns), std::move(origins), std::move(keep)})) {}

std::size_t Batch::size() const { return contents_->origins.size(); }
std::span<const Column> Batch::columns() const { return contents_->columns; }
std::span<const Origin> Batch::origins() const { return contents_->origins; }

std::size_t Batch::bytes() const {
  std::size_t total = 0;
  for (const Column& column : columns()) {
    for (const Tensor* array : arrays(column)) total += array->bytes();
  }
  return total;
}

const Column& Batch::operator[](std::string_view name) const {
  for (const Column& column : columns()) {
    if (column.name == name) return column;
  }
  std::vector<std::string_view> names;
  for (const Column& column : columns()) names.emplace_back(column.name);
  throw std::invalid_argument(
      fmt::format("the batch has no column '{}', only '{}'", name, fmt::join(names, "', '")));
}

std::uint64_t digest(const Batch& batch, std::uint64_t previous) {
  std::uint64_t hash = previous;
  for (const Column& column : batch.columns()) {
    for (const Tensor* array : arrays(column)) {
      hash = XXH3_64bits_withSeed(array->shape().data(), std::span(array->shape()).size_bytes(), hash);
      hash = XXH3_64bits_withSeed(array->data(), array->bytes(), hash);
    }
  }
  return hash;
}

}  // namespace millstream
