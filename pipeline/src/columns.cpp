#include "millstream/pipeline/columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "column_arrays.hpp"
#include "millstream/pipeline/detail/gpu.hpp"

namespace millstream {
namespace detail {

/// One array of a column. It only measures what is appended until it has been given a place.
class SlabArray {
 public:
  /// The place of the next `bytes`, or while measuring, none.
  std::span<std::byte> extend(std::size_t bytes) {
    size_ += bytes;
    if (!place_) return {};
    if (size_ > measured_) throw_unstable();
    return {place_.get() + size_ - bytes, bytes};
  }

  void append(std::span<const std::byte> bytes) {
    if (const auto place = extend(bytes.size()); !place.empty())
      std::memcpy(place.data(), bytes.data(), bytes.size());
  }

  void append(std::int32_t number) { append(std::as_bytes(std::span(&number, 1))); }

  std::size_t size() const { return size_; }
  std::size_t padded_size() const { return detail::padded(size_); }

  void place(std::shared_ptr<std::byte> memory) {
    place_ = std::move(memory);
    measured_ = std::exchange(size_, 0);
  }

  Tensor finish(DType dtype, Shape shape) const {
    if (size_ != measured_) throw_unstable();
    return {place_, dtype, std::move(shape)};
  }

  Tensor finish(DType dtype) const {
    return finish(dtype, {static_cast<std::int64_t>(size_ / size_of(dtype))});
  }

 private:
  [[noreturn]] static void throw_unstable() { throw Error("columns() gave two answers for one sample"); }

  std::shared_ptr<std::byte> place_;
  std::size_t measured_ = 0;
  std::size_t size_ = 0;
};

}  // namespace detail

struct Columns::Draft {
  using Array = detail::SlabArray;

  std::array<Array*, 4> arrays() { return {&values, &offsets, &inner_offsets, &indices}; }

  /// Ends a row or a list at the last value so far.
  void cut(Array& ends) const {
    const std::size_t count = values.size() / size_of(dtype);
    if (count > std::numeric_limits<std::int32_t>::max()) {
      throw Error(fmt::format("column '{}' has more values than int32 offsets can count", name),
                  "use a smaller batch");
    }
    ends.append(static_cast<std::int32_t>(count));
  }

  void begin_row() {
    if (layout == Layout::dense || offsets.size() > 0) return;
    cut(offsets);
    if (layout == Layout::nested) cut(inner_offsets);
  }

  Column finish(std::size_t rows) const {
    Shape full = shape;
    full.insert(full.begin(), static_cast<std::int64_t>(rows));
    return {layout == Layout::dense ? values.finish(dtype, std::move(full)) : values.finish(dtype),
            name,
            layout,
            offsets.finish(DType::int32),
            inner_offsets.finish(DType::int32),
            indices.finish(DType::int32),
            layout == Layout::sparse ? static_cast<std::int32_t>(shape[0]) : 0};
  }

  std::string name;
  Layout layout;
  DType dtype;
  Shape shape;  // Of one sample, if it is dense or sparse.
  Array values;
  Array offsets;
  Array inner_offsets;
  Array indices;
};

Columns::Draft& Columns::next(std::string_view name, Layout layout, DType dtype,
                              std::span<const std::int64_t> shape) {
  if (defining_) {
    if (std::ranges::count(*drafts_, name, &Draft::name) > 0) {
      throw Error(fmt::format("two columns are named '{}'", name));
    }
    drafts_->push_back({std::string(name), layout, dtype, {shape.begin(), shape.end()}});
  }
  Draft* draft = listed_ < drafts_->size() ? &(*drafts_)[listed_++] : nullptr;
  if (draft == nullptr || draft->name != name || draft->layout != layout || draft->dtype != dtype) {
    throw Error(fmt::format("column '{}' is not listed as in the batch's first sample", name));
  }
  if (!std::ranges::equal(shape, draft->shape)) {
    throw Error(fmt::format("column '{}' is {} here, but {} in the batch's first sample", name,
                            to_string(Shape(shape.begin(), shape.end())), to_string(draft->shape)),
                "bring the samples to one size first, as resize does for images");
  }
  draft->begin_row();
  return *draft;
}

void Columns::add_dense(std::string_view name, DType dtype, Bytes values,
                        std::span<const std::int64_t> shape) {
  Draft& draft = next(name, Layout::dense, dtype, shape);
  if (std::accumulate(shape.begin(), shape.end(), size_of(dtype), std::multiplies()) != values.size()) {
    throw Error(fmt::format("column '{}' has {} values, which do not make {}", name,
                            values.size() / size_of(dtype), to_string(draft.shape)));
  }
  draft.values.append(values);
}

std::span<std::byte> Columns::reserve_dense(std::string_view name, DType dtype,
                                            std::span<const std::int64_t> shape) {
  detail::require(std::ranges::all_of(shape, [](std::int64_t extent) { return extent >= 0; }),
                  "a column's shape must not be negative");
  return next(name, Layout::dense, dtype, shape)
      .values.extend(std::accumulate(shape.begin(), shape.end(), size_of(dtype), std::multiplies()));
}

void Columns::dense(std::string_view name, const Tensor& tensor) {
  detail::require(tensor.device() == Device::cpu(), "a sample's tensor must be on the CPU");
  add_dense(name, tensor.dtype(), {static_cast<const std::byte*>(tensor.data()), tensor.bytes()},
            tensor.shape());
}

void Columns::add_ragged(std::string_view name, DType dtype, Bytes values) {
  Draft& draft = next(name, Layout::ragged, dtype, {});
  draft.values.append(values);
  draft.cut(draft.offsets);
}

void Columns::add_nested(std::string_view name, DType dtype, std::span<const Bytes> lists) {
  Draft& draft = next(name, Layout::nested, dtype, {});
  for (const Bytes list : lists) {
    draft.values.append(list);
    draft.cut(draft.inner_offsets);
  }
  draft.cut(draft.offsets);
}

void Columns::sparse(std::string_view name, std::span<const std::int32_t> indices,
                     std::span<const float> values, std::int32_t width) {
  if (indices.size() != values.size()) {
    throw Error(fmt::format("column '{}' has {} indices but {} values", name, indices.size(), values.size()));
  }
  for (const std::int32_t index : indices) {
    if (index < 0 || index >= width) {
      throw Error(fmt::format("column '{}' has the index {}, outside 0 to {}", name, index, width - 1));
    }
  }
  Draft& draft = next(name, Layout::sparse, DType::float32, std::array<std::int64_t, 1>{width});
  draft.values.append(std::as_bytes(values));
  draft.indices.append(std::as_bytes(indices));
  draft.cut(draft.offsets);
}

Batch detail::collate(std::span<const Tag* const> rows,
                      const std::function<void(std::size_t, Columns&)>& list, const Context& context) {
  if (rows.empty()) return {{}, {}};  // A rank's share may be.
  std::vector<Origin> origins;
  origins.reserve(rows.size());
  const auto names = std::make_shared<std::vector<std::shared_ptr<const void>>>(1, context.file_names);
  for (const Tag* row : rows) {
    origins.push_back(row->origin);
    if (row->notes) names->push_back(row->notes);
  }

  std::vector<Columns::Draft> drafts;
  const auto list_rows = [&](bool measuring) {
    for (std::size_t row = 0; row < origins.size(); ++row) {
      try {
        Columns columns(drafts, measuring && row == 0);
        list(row, columns);
        if (columns.listed_ < drafts.size()) {
          throw Error(fmt::format("column '{}' is missing", drafts[columns.listed_].name));
        }
      } catch (...) {
        std::rethrow_exception(blame(origins[row], "batch"));
      }
    }
  };

  list_rows(true);
  std::size_t total = 0;
  for (auto& draft : drafts) {
    for (const SlabArray* array : draft.arrays()) total += array->padded_size();
  }
  std::shared_ptr<std::byte> slab;
  with_batch_size(origins.size(),
                  [&] { slab = context.buffers->acquire(total, context.memory->lane_share()); });
  std::byte* free = slab.get();
  for (auto& draft : drafts) {
    for (SlabArray* array : draft.arrays())
      array->place({slab, std::exchange(free, free + array->padded_size())});
  }
  list_rows(false);

  std::vector<Column> columns;
  columns.reserve(drafts.size());
  for (const auto& draft : drafts) columns.push_back(draft.finish(origins.size()));
  return {std::move(columns), std::move(origins), names};
}

}  // namespace millstream
