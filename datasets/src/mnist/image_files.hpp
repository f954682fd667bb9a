#pragma once

#include <memory>
#include <string>

#include "mnist/image_table.hpp"

namespace millstream::detail {

/// Reads an IDX or a CSV file, which its first byte tells apart.
std::shared_ptr<const ImageTable> read_image_table(const std::string& path, ImageLabels labels);

}  // namespace millstream::detail
