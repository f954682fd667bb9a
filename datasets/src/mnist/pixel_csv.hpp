#pragma once

#include <string>

#include "millstream/readers/detail/line_reader.hpp"
#include "mnist/image_table.hpp"

namespace millstream::detail {

/// Reads a CSV file that has a row for each image, and a column for each pixel.
ImageTable read_pixel_csv(LineReader& file, const std::string& path, ImageLabels labels);

}  // namespace millstream::detail
