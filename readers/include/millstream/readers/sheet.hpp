#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "millstream/readers/example.hpp"
#include "millstream/readers/image.hpp"

namespace millstream {

/// Draws labelled images of any sizes in a grid, row by row, so that you can look at a data set. An image
/// with a side of over 256 pixels is shrunk, and the others keep their pixels.
///
/// Each label is shaped and ordered as its script needs, and is cut if it is too long for its cell. A symbol
/// that `font` lacks comes from one of the `installed_fonts`, or else shows as a box.
///
///     save_png("sheet.png", contact_sheet(samples, "DejaVuSans.ttf"));
Image contact_sheet(const std::vector<Example<Image, std::string>>& samples,
                    const std::filesystem::path& font);

}  // namespace millstream
