#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "millstream/pipeline/batch.hpp"
#include "millstream/pipeline/detail/context.hpp"

namespace millstream {

class Columns;

namespace detail {

template <class Values>
using ElementOf = std::remove_cvref_t<decltype(*std::data(std::declval<const Values&>()))>;

using ListRow = void (*)(const void* samples, std::size_t row, Columns& out);

/// Makes one batch. `list` is called twice for each row: to measure, then to copy.
Batch collate(std::span<const Tag> rows, const void* samples, ListRow list, const Context& context);

}  // namespace detail

/// Receives the columns of one sample while a Batch is collated. To make a type Batchable, write a free
/// function `columns` in the type's namespace that lists the sample's columns here.
///
/// Every sample of a batch must list the same names, with the same layouts and element types. The batch has
/// its columns in the order of its first sample. Your function is called more than once for each sample, and
/// must list the same values each time.
///
///     void columns(const Review& review, Columns& out) {
///       out.ragged("words", review.word_ids);
///       out.dense("stars", review.stars);
///     }
class Columns {
 public:
  /// Adds one number. The column has the shape `[rows]`.
  template <Element E>
  void dense(std::string_view name, E value) {
    add_dense(name, dtype_of<E>(), std::as_bytes(std::span(&value, 1)), {});
  }

  /// Adds a contiguous container of numbers as an array of `shape`, which must be equal in every sample. The
  /// column has the shape `[rows, shape...]`.
  template <class Values, Element E = detail::ElementOf<Values>>
  void dense(std::string_view name, const Values& values, std::initializer_list<std::int64_t> shape) {
    add_dense(name, dtype_of<E>(), bytes(values), {shape.begin(), shape.size()});
  }

  /// Adds a contiguous container of numbers, whose length must be equal in every sample. The column has the
  /// shape `[rows, length]`.
  template <class Values, Element E = detail::ElementOf<Values>>
  void dense(std::string_view name, const Values& values) {
    dense(name, values, {std::ssize(values)});
  }

  /// Adds a tensor, which must be on the CPU and have one shape in every sample. The column has the shape
  /// `[rows, shape...]`.
  void dense(std::string_view name, const Tensor& tensor);

  /// Adds an array of `shape` without an intermediate copy: `fill(std::span<E>)` writes the values straight
  /// into the batch. The shape must be equal in every sample.
  template <Element E, class Fill>
  void dense(std::string_view name, std::initializer_list<std::int64_t> shape, const Fill& fill) {
    const std::span<std::byte> place = reserve_dense(name, dtype_of<E>(), {shape.begin(), shape.size()});
    if (!place.empty()) fill(std::span(reinterpret_cast<E*>(place.data()), place.size() / sizeof(E)));
  }

  /// Adds a contiguous container of numbers, whose length may differ from sample to sample. The offsets are
  /// int32, so the column can hold 2^31 - 1 values in all.
  template <class Values, Element E = detail::ElementOf<Values>>
  void ragged(std::string_view name, const Values& values) {
    add_ragged(name, dtype_of<E>(), bytes(values));
  }

  /// Adds all the values of a tensor as one flat list, whose length may differ from sample to sample.
  void ragged(std::string_view name, const Tensor& tensor);

  /// Adds a list of lists of any lengths, such as a vector of vectors or of strings.
  template <class Lists, Element E = detail::ElementOf<typename Lists::value_type>>
  void nested(std::string_view name, const Lists& lists) {
    std::vector<Bytes> parts;
    parts.reserve(std::size(lists));
    for (const auto& list : lists) parts.push_back(bytes(list));
    add_nested(name, dtype_of<E>(), parts);
  }

  /// Adds a vector of length `width` that is zero except for `values` at `indices`. The column is a CSR
  /// matrix. An index outside 0 to `width - 1` is an Error.
  void sparse(std::string_view name, std::span<const std::int32_t> indices, std::span<const float> values,
              std::int32_t width);
  /// Adds a vector of length `width` that is 1 at each of `indices` and zero elsewhere. The column is a CSR
  /// matrix. An index outside 0 to `width - 1` is an Error.
  void sparse(std::string_view name, std::span<const std::int32_t> indices, std::int32_t width);

 private:
  using Bytes = std::span<const std::byte>;
  struct Draft;
  /// The first sample defines the columns. The others are measured, and must agree with it. Then all are
  /// copied.
  enum class Phase : std::uint8_t { defining, measuring, copying };
  friend Batch detail::collate(std::span<const Tag>, const void*, detail::ListRow, const detail::Context&);

  template <class Values>
  static Bytes bytes(const Values& values) {
    return std::as_bytes(std::span(std::data(values), std::size(values)));
  }

  Columns(std::vector<Draft>& drafts, Phase phase) : drafts_(&drafts), phase_(phase) {}
  inline Draft& next(std::string_view name, Layout layout, DType dtype, std::span<const std::int64_t> shape);
  Draft& next_with_care(std::string_view name, Layout layout, DType dtype,
                        std::span<const std::int64_t> shape);
  inline std::span<std::byte> reserve_sparse(std::string_view name, std::span<const std::int32_t> indices,
                                             std::int32_t width);
  void add_dense(std::string_view name, DType dtype, Bytes values, std::span<const std::int64_t> shape);
  std::span<std::byte> reserve_dense(std::string_view name, DType dtype, std::span<const std::int64_t> shape);
  void add_ragged(std::string_view name, DType dtype, Bytes values);
  void add_nested(std::string_view name, DType dtype, std::span<const Bytes> lists);

  std::vector<Draft>* drafts_;
  Phase phase_;
  std::size_t listed_ = 0;
  bool reordered_ = false;  ///< The drafts have been brought into the order of this sample.
};

/// Batches a number as a dense column, which is called `value` unless the number is a field of a Record.
template <Element E>
void columns(E value, Columns& out, std::string_view name = "value") {
  out.dense(name, value);
}

/// Batches a vector of numbers as a ragged column, which is called `value` unless it is a field of a Record.
template <Element E>
  requires(!std::same_as<E, bool>)
void columns(const std::vector<E>& values, Columns& out, std::string_view name = "value") {
  out.ragged(name, values);
}

/// Batches text as a ragged uint8 column, which is called `value` unless the text is a field of a Record.
inline void columns(const std::string& text, Columns& out, std::string_view name = "value") {
  out.ragged(name, text);
}

/// Batches a tensor as a dense column, which is called `value` unless the tensor is a field of a Record.
inline void columns(const Tensor& tensor, Columns& out, std::string_view name = "value") {
  out.dense(name, tensor);
}

/// Batches a Record's field that holds a vector of vectors or of strings, as a nested column.
template <class List>
  requires Element<detail::ElementOf<List>>
void columns(const std::vector<List>& lists, Columns& out, std::string_view name) {
  out.nested(name, lists);
}

/// A sample type that `batch` and `bucket` can collate, because it has a free function
/// `columns(const T&, Columns&)`. Numbers, vectors of numbers, text, tensors, records and tuples of batchable
/// types have that function already.
template <class T>
concept Batchable = requires(const T& sample, Columns& out) { columns(sample, out); };

/// Batches a tuple, such as `zip` gives, as the columns of all its parts. Their names must all differ.
template <Batchable... T>
void columns(const std::tuple<T...>& parts, Columns& out) {
  std::apply([&out](const T&... part) { (columns(part, out), ...); }, parts);
}

}  // namespace millstream
