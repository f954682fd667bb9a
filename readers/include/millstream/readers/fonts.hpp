#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace millstream {

/// Lists the `.ttf`, `.otf` and `.ttc` files below `/usr/share/fonts` and `/usr/local/share/fonts`, sorted by
/// path.
std::vector<std::filesystem::path> installed_fonts();

/// Selects the font files that can draw at least half of `texts`. Fonts of dingbats, and files that are not
/// fonts, are left out.
std::vector<std::filesystem::path> fonts_that_draw(const std::vector<std::filesystem::path>& files,
                                                   const std::vector<std::string>& texts);

namespace detail {
/// The .ttf, .otf and .ttc files below a folder.
std::vector<std::filesystem::path> fonts_in(const std::filesystem::path& folder);
}  // namespace detail

}  // namespace millstream
