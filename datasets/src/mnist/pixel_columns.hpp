#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "millstream/readers/detail/csv.hpp"

namespace millstream::detail {

/// Which columns of a CSV file hold an image and its label.
struct PixelColumns {
  /// From the file's first row, which may be a header. Throws an Error if that does not tell.
  explicit PixelColumns(const std::vector<CsvCell>& first_row);

  bool has_header = false;
  std::vector<std::size_t> pixels;  ///< Row by row, from the top left.
  std::optional<std::size_t> label;
  /// The column that is taken for the label because it comes before the pixels, if no name marks one.
  std::optional<std::size_t> assumed_label;
  std::int64_t width = 0;
  std::int64_t height = 0;
};

/// The value of a cell that is a whole number from 0 to `most`, however it is written: 7, 7.0, 7,0 or 7e0.
std::optional<std::int32_t> whole_number_in(std::string_view cell, std::int32_t most);

}  // namespace millstream::detail
