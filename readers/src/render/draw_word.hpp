#pragma once

#include <optional>

#include "millstream/pipeline/random.hpp"
#include "millstream/readers/image.hpp"
#include "render/font.hpp"

// The two looks of a rendered word. `size` is the font's, in pixels.
namespace millstream::detail {

/// Rows from the baseline, which an image includes whether or not its word has ink there.
struct LineRows {
  int top = 0;
  int bottom = 0;
};

/// Without `rows`, the word is cropped to its ink, and may be faint or heavy, as in a scan.
Image draw_plain_word(std::u32string_view word, const Font& font, std::optional<LineRows> rows, int size,
                      Random& random);
Image draw_scene_word(std::u32string_view word, const Font& font, bool varied, int size, Random& random);

}  // namespace millstream::detail
