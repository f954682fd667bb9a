#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "millstream/readers/example.hpp"
#include "millstream/readers/image.hpp"

namespace millstream {

/// Draws the samples in a grid, row by row, each above its label. Images over 256 pixels a side are shrunk,
/// and the others keep their pixels. A label too long for its cell is cut. A symbol that `font` lacks comes
/// from one of the `installed_fonts`, or else shows as a box.
///
///     save_png("sheet.png", contact_sheet(samples, "DejaVuSans.ttf"));
Image contact_sheet(const std::vector<Example<Image, std::string>>& samples,
                    const std::filesystem::path& font);

}  // namespace millstream
