#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <utility>

#include "millstream/pipeline/batch.hpp"
#include "millstream/pipeline/reader.hpp"

namespace millstream {

/// The options of `pad`.
struct PadOptions {
  /// The value that fills each row after its end. It is an Error if the column's type cannot hold the value.
  double value = 0;
  /// The length of every padded row, where 0 means the length of the batch's longest row. A row that is
  /// longer is not cut, but is an Error.
  std::int32_t length = 0;
};

namespace detail {
Reader<Batch> padded(const Reader<Batch>& batches, const std::string& column, const PadOptions& options);
}

/// Turns a ragged column of each Batch into a dense column of the shape `[rows, length]`, and adds the int32
/// column `<column>_lengths` with each row's length before padding.
///
///     words | encode_label(dictionary) | batch(64) | pad("label", {.value = -1})
inline auto pad(std::string column, PadOptions options = {}) {
  detail::require(options.length >= 0, "pad: the length must not be negative");
  return [column = std::move(column), options]<class T>(const Reader<T>& reader) {
    static_assert(std::same_as<T, Batch>, "pad: it must follow batch or bucket");
    return detail::padded(reader, column, options);
  };
}

}  // namespace millstream
