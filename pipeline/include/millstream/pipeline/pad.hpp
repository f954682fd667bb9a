#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <utility>

#include "millstream/pipeline/batch.hpp"
#include "millstream/pipeline/reader.hpp"

namespace millstream {

struct PadOptions {
  double value = 0;
  /// 0 means that of the batch's longest row. A longer row is an Error.
  std::int32_t length = 0;
};

namespace detail {
Reader<Batch> padded(const Reader<Batch>& batches, const std::string& column, const PadOptions& options);
}

/// Makes a ragged column dense, [rows, length], and adds the int32 column "<column>_lengths".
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
