#include "millstream/pipeline/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "batch/column_arrays.hpp"
#include "millstream/pipeline/detail/slab.hpp"

namespace millstream {
namespace detail {
namespace {

// Samples may be listed tens of millions of times a second, so what is rare stays out of line.
template <class... Argument>
[[noreturn, gnu::cold, gnu::noinline]] void throw_column_error(const char* hint,
                                                               fmt::format_string<Argument...> cause,
                                                               Argument... arguments) {
  throw Error(fmt::format(cause, std::move(arguments)...), hint);
}

[[noreturn]] void throw_unstable() { throw_column_error("", "columns() gave two answers for one sample"); }

/// "int32", or "ragged int32"
std::string column_type(Layout layout, DType dtype) {
  constexpr std::array layouts{"", "ragged ", "nested ", "sparse "};
  return layouts.at(static_cast<std::size_t>(layout)) + to_string(dtype);
}

/// Shapes are too short to repay a call of memcmp.
bool same_shape(std::span<const std::int64_t> a, std::span<const std::int64_t> b) {
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i]) return false;
  }
  return true;
}

void copy_bytes(std::span<std::byte> place, std::span<const std::byte> bytes) {
  if (!place.empty()) std::memcpy(place.data(), bytes.data(), bytes.size());
}

std::span<const std::byte> bytes_in(const Tensor& tensor) {
  require(tensor.device() == Device::cpu(), "a sample's tensor must be on the CPU");
  return {static_cast<const std::byte*>(tensor.data()), tensor.bytes()};
}

Batch batch_of_rows(std::span<const Tag> rows, std::vector<Column> columns, const Context& context) {
  std::vector<Origin> origins(rows.size());
  const auto names = std::make_shared<std::vector<std::shared_ptr<const void>>>(1, context.file_names);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    origins[row] = rows[row].origin;
    if (rows[row].notes) names->push_back(rows[row].notes);
  }
  return {std::move(columns), std::move(origins), names};
}

}  // namespace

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

  void append(std::span<const std::byte> bytes) { copy_bytes(extend(bytes.size()), bytes); }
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
    const std::size_t count = values.size() >> std::countr_zero(element_bytes);
    if (count > std::numeric_limits<std::int32_t>::max()) {
      detail::throw_column_error("use a smaller batch",
                                 "column '{}' has more values than int32 offsets can count", name.c_str());
    }
    ends.append(static_cast<std::int32_t>(count));
  }

  static bool holds_lists(Layout layout) { return layout == Layout::ragged || layout == Layout::nested; }

  /// Empty lists fit any type, so the first list with values in it decides that of the column.
  void adopt(Layout list_layout, DType list_dtype) {
    if (layout != Layout::ragged || values.size() != 0 || !holds_lists(list_layout)) return;
    layout = list_layout;
    dtype = list_dtype;
    element_bytes = size_of(dtype);
    if (layout == Layout::nested) cut(inner_offsets);
  }

  void begin_offsets() {
    if (layout == Layout::dense) return;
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
  std::size_t place;  // Among the columns of the first sample.
  Layout layout;
  DType dtype;
  Shape shape;  // Of one sample, if it is dense or sparse.
  std::size_t element_bytes;
  std::size_t dense_bytes;  // Of one sample.
  Array values;
  Array offsets;
  Array inner_offsets;
  Array indices;
};

[[gnu::always_inline]] inline Columns::Draft& Columns::next(std::string_view name, Layout layout, DType dtype,
                                                            std::span<const std::int64_t> shape) {
  if (Draft* draft = drafts_->data() + listed_; draft != std::to_address(drafts_->end())) {
    if (phase_ == Phase::copying || (draft->layout == layout && draft->dtype == dtype &&
                                     draft->name == name && detail::same_shape(draft->shape, shape))) {
      ++listed_;
      return *draft;
    }
  }
  return next_with_care(name, layout, dtype, shape);
}

/// For a column that is new, out of order, or at fault.
Columns::Draft& Columns::next_with_care(std::string_view name, Layout layout, DType dtype,
                                        std::span<const std::int64_t> shape) {
  const std::size_t found = std::ranges::find(*drafts_, name, &Draft::name) - drafts_->begin();
  if (found < listed_) throw Error(fmt::format("two columns are named '{}'", name));
  if (found == drafts_->size()) {
    if (phase_ != Phase::defining)
      throw Error(fmt::format("column '{}' is here, but not in the batch's first sample", name));
    const std::size_t dense_bytes =
        std::accumulate(shape.begin(), shape.end(), size_of(dtype), std::multiplies());
    drafts_->push_back(
        {std::string(name), found, layout, dtype, {shape.begin(), shape.end()}, size_of(dtype), dense_bytes});
    drafts_->back().begin_offsets();
  }
  Draft* draft = &(*drafts_)[listed_];
  if (found != listed_++) {
    std::swap(*draft, (*drafts_)[found]);
    reordered_ = true;
  }
  draft->adopt(layout, dtype);
  if (draft->layout != layout || draft->dtype != dtype) {
    throw Error(fmt::format("column '{}' is {} here, but {} in the batch's first sample", name,
                            detail::column_type(layout, dtype),
                            detail::column_type(draft->layout, draft->dtype)));
  }
  if (!std::ranges::equal(shape, draft->shape)) {
    throw Error(fmt::format("column '{}' is {} here, but {} in the batch's first sample", name,
                            to_string(Shape(shape.begin(), shape.end())), to_string(draft->shape)),
                "bring the samples to one size first, as resize does for images, or make the column ragged");
  }
  return *draft;
}

void Columns::add_dense(std::string_view name, DType dtype, Bytes values,
                        std::span<const std::int64_t> shape) {
  Draft& draft = next(name, Layout::dense, dtype, shape);
  if (values.size() != draft.dense_bytes) {
    detail::throw_column_error("", "column '{}' has {} values, which do not make {}", name,
                               values.size() / size_of(dtype), to_string(draft.shape));
  }
  draft.values.append(values);
}

std::span<std::byte> Columns::reserve_dense(std::string_view name, DType dtype,
                                            std::span<const std::int64_t> shape) {
  detail::require(std::ranges::all_of(shape, [](std::int64_t extent) { return extent >= 0; }),
                  "a column's shape must not be negative");
  Draft& draft = next(name, Layout::dense, dtype, shape);
  if (!detail::same_shape(draft.shape, shape) || draft.dtype != dtype)
    detail::throw_unstable();  // `fill` would overrun.
  return draft.values.extend(draft.dense_bytes);
}

void Columns::dense(std::string_view name, const Tensor& tensor) {
  add_dense(name, tensor.dtype(), detail::bytes_in(tensor), tensor.shape());
}

void Columns::ragged(std::string_view name, const Tensor& tensor) {
  add_ragged(name, tensor.dtype(), detail::bytes_in(tensor));
}

void Columns::add_ragged(std::string_view name, DType dtype, Bytes values) {
  const auto known = values.empty() ? std::ranges::find(*drafts_, name, &Draft::name) : drafts_->end();
  Draft& draft = known != drafts_->end() && Draft::holds_lists(known->layout)
                     ? next(name, known->layout, known->dtype, {})
                     : next(name, Layout::ragged, dtype, {});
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

[[gnu::always_inline]] inline std::span<std::byte> Columns::reserve_sparse(
    std::string_view name, std::span<const std::int32_t> indices, std::int32_t width) {
  if (phase_ != Phase::copying) {
    for (const std::int32_t index : indices) {
      if (index < 0 || index >= width)
        detail::throw_column_error("", "column '{}' has the index {}, outside 0 to {}", name, index,
                                   width - 1);
    }
  }
  Draft& draft = next(name, Layout::sparse, DType::float32, std::array<std::int64_t, 1>{width});
  const std::span<std::byte> values = draft.values.extend(indices.size() * sizeof(float));
  draft.indices.append(std::as_bytes(indices));
  draft.cut(draft.offsets);
  return values;
}

void Columns::sparse(std::string_view name, std::span<const std::int32_t> indices,
                     std::span<const float> values, std::int32_t width) {
  if (indices.size() != values.size())
    detail::throw_column_error("", "column '{}' has {} indices but {} values", name, indices.size(),
                               values.size());
  detail::copy_bytes(reserve_sparse(name, indices, width), std::as_bytes(values));
}

void Columns::sparse(std::string_view name, std::span<const std::int32_t> indices, std::int32_t width) {
  const std::span<std::byte> place = reserve_sparse(name, indices, width);
  std::fill_n(reinterpret_cast<float*>(place.data()), place.size() / sizeof(float), 1.0F);
}

Batch detail::collate(std::span<const Tag> rows, const void* samples, ListRow list, const Context& context) {
  if (rows.empty()) return {{}, {}};  // A rank's share may be.
  using Phase = Columns::Phase;
  std::vector<Columns::Draft> drafts;
  bool reordered = false;
  const auto list_rows = [&](Phase phase, std::size_t first, std::size_t end) {
    for (std::size_t row = first; row < end; ++row) {
      try {
        Columns columns(drafts, phase);
        list(samples, row, columns);
        reordered = reordered || columns.reordered_;
        if (columns.listed_ < drafts.size()) {
          throw Error(fmt::format("column '{}' is missing", drafts[columns.listed_].name));
        }
      } catch (...) {
        std::rethrow_exception(blame(rows[row].origin, "batch"));
      }
    }
    if (reordered) std::ranges::sort(drafts, {}, &Columns::Draft::place);
  };

  list_rows(Phase::defining, 0, 1);
  list_rows(Phase::measuring, 1, rows.size());
  std::size_t total = 0;
  for (auto& draft : drafts) {
    for (const SlabArray* array : draft.arrays()) total += array->padded_size();
  }
  const std::shared_ptr<std::byte> slab = batch_memory(rows.size(), total, context);
  std::byte* free = slab.get();
  for (auto& draft : drafts) {
    for (SlabArray* array : draft.arrays())
      array->place({slab, std::exchange(free, free + array->padded_size())});
    draft.begin_offsets();
  }
  // With their places given, the arrays copy in any phase. Only that of copying skips the names.
  list_rows(reordered ? Phase::measuring : Phase::copying, 0, rows.size());

  std::vector<Column> columns;
  columns.reserve(drafts.size());
  for (const auto& draft : drafts) columns.push_back(draft.finish(rows.size()));
  return batch_of_rows(rows, std::move(columns), context);
}

}  // namespace millstream
