#include "millstream/pipeline/batch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <xxhash.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>

#include "batch/column_arrays.hpp"
#include "millstream/pipeline/detail/gpu.hpp"

namespace millstream {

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

  // Only for a batch on a GPU.
  std::optional<Batch> host;
  Stream stream = nullptr;
  std::function<void()> before_use;
  std::once_flag used;
};

Batch::Batch(std::vector<Column> columns, std::vector<Origin> origins, std::shared_ptr<const void> keep)
    : contents_(std::make_shared<Contents>()) {
  contents_->columns = std::move(columns);
  contents_->origins = std::move(origins);
  contents_->keep = std::move(keep);
}

Batch Batch::with_columns(std::vector<Column> columns) const {
  Batch batch(std::move(columns), contents_->origins, contents_->keep);
  batch.contents_->stream = contents_->stream;
  return batch;
}

Batch detail::on_device(const Batch& host, std::vector<Column> columns, Stream stream,
                        std::function<void()> before_use) {
  Batch batch = host.with_columns(std::move(columns));
  batch.contents_->host = host;
  batch.contents_->stream = stream;
  batch.contents_->before_use = std::move(before_use);
  return batch;
}

std::size_t Batch::size() const { return contents_->origins.size(); }
std::span<const Origin> Batch::origins() const { return contents_->origins; }
Stream Batch::stream() const { return contents_->stream; }
Device Batch::device() const {
  return contents_->columns.empty() ? Device::cpu() : contents_->columns[0].device();
}

Batch Batch::host() const {
  if (contents_->host) return *contents_->host;
  const auto is_on_cpu = [](const Column& column) { return column.device() == Device::cpu(); };
  detail::require(std::ranges::all_of(contents_->columns, is_on_cpu),
                  "this batch was put together on the GPU, and has no copy on the CPU: change its columns "
                  "before prefetch");
  return *this;
}

std::span<const Column> Batch::columns() const {
  if (contents_->before_use) std::call_once(contents_->used, contents_->before_use);
  return contents_->columns;
}

std::size_t Batch::bytes() const {
  std::size_t total = 0;
  detail::for_each_array(contents_->columns, [&](const Tensor& array) { total += array.bytes(); });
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
  std::vector<std::byte> fetched;
  detail::for_each_array(batch.columns(), [&](const Tensor& array) {
    const void* bytes = array.data();
    if (array.device() != Device::cpu()) {
      fetched.resize(array.bytes());
      detail::open_gpu(array.device())->copy_and_wait(fetched.data(), bytes, fetched.size(), batch.stream());
      bytes = fetched.data();
    }
    hash = XXH3_64bits_withSeed(array.shape().data(), std::span(array.shape()).size_bytes(), hash);
    hash = XXH3_64bits_withSeed(bytes, array.bytes(), hash);
  });
  return hash;
}

}  // namespace millstream
