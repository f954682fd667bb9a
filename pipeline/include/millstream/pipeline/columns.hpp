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

/// Receives the columns of one sample. A type is batchable if a free function `columns`, in the type's
/// namespace, lists them. Every sample must list the same names; the columns have the first one's order.
///
///     void columns(const Review& review, Columns& out) {
///       out.ragged("words", review.word_ids);
///       out.dense("stars", review.stars);
///     }
class Columns {
 public:
  /// One number; the column is [rows].
  template <Element E>
  void dense(std::string_view name, E value) {
    add_dense(name, dtype_of<E>(), std::as_bytes(std::span(&value, 1)), {});
  }

  /// An array with the same shape in every sample; the column is [rows, shape...].
  template <class Values, Element E = detail::ElementOf<Values>>
  void dense(std::string_view name, const Values& values, std::initializer_list<std::int64_t> shape) {
    add_dense(name, dtype_of<E>(), bytes(values), {shape.begin(), shape.size()});
  }

  template <class Values, Element E = detail::ElementOf<Values>>
  void dense(std::string_view name, const Values& values) {
    dense(name, values, {std::ssize(values)});
  }

  void dense(std::string_view name, const Tensor& tensor);

  /// The same, but `fill(std::span<E>)` writes the values straight into the batch.
  template <Element E, class Fill>
  void dense(std::string_view name, std::initializer_list<std::int64_t> shape, const Fill& fill) {
    const std::span<std::byte> place = reserve_dense(name, dtype_of<E>(), {shape.begin(), shape.size()});
    if (!place.empty()) fill(std::span(reinterpret_cast<E*>(place.data()), place.size() / sizeof(E)));
  }

  /// A list of any length.
  template <class Values, Element E = detail::ElementOf<Values>>
  void ragged(std::string_view name, const Values& values) {
    add_ragged(name, dtype_of<E>(), bytes(values));
  }

  /// A list of all the values of a tensor, whatever its shape.
  void ragged(std::string_view name, const Tensor& tensor);

  /// A list of lists.
  template <class Lists, Element E = detail::ElementOf<typename Lists::value_type>>
  void nested(std::string_view name, const Lists& lists) {
    std::vector<Bytes> parts;
    parts.reserve(std::size(lists));
    for (const auto& list : lists) parts.push_back(bytes(list));
    add_nested(name, dtype_of<E>(), parts);
  }

  /// A vector of `width` that is zero but for `values` at `indices`.
  void sparse(std::string_view name, std::span<const std::int32_t> indices, std::span<const float> values,
              std::int32_t width);
  /// The same with the value 1 at each index.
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

/// Numbers, vectors of them, text and tensors make a column named "value", or as their field in a Record is.
template <Element E>
void columns(E value, Columns& out, std::string_view name = "value") {
  out.dense(name, value);
}

template <Element E>
  requires(!std::same_as<E, bool>)
void columns(const std::vector<E>& values, Columns& out, std::string_view name = "value") {
  out.ragged(name, values);
}

inline void columns(const std::string& text, Columns& out, std::string_view name = "value") {
  out.ragged(name, text);
}

inline void columns(const Tensor& tensor, Columns& out, std::string_view name = "value") {
  out.dense(name, tensor);
}

/// In a Record, a vector of vectors or of strings makes a nested column.
template <class List>
  requires Element<detail::ElementOf<List>>
void columns(const std::vector<List>& lists, Columns& out, std::string_view name) {
  out.nested(name, lists);
}

template <class T>
concept Batchable = requires(const T& sample, Columns& out) { columns(sample, out); };

/// A tuple, as `zip` gives, has the columns of all its parts.
template <Batchable... T>
void columns(const std::tuple<T...>& parts, Columns& out) {
  std::apply([&out](const T&... part) { (columns(part, out), ...); }, parts);
}

}  // namespace millstream
