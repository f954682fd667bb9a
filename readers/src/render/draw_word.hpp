#pragma once

#include <span>

#include "millstream/pipeline/random.hpp"
#include "millstream/readers/image.hpp"
#include "render/font.hpp"

// The two looks of a rendered word. `size` is the font's, in pixels.
namespace millstream::detail {

Image draw_plain_word(std::span<const Glyph* const> word, const Font& font, int size, Random& random);
Image draw_scene_word(std::span<const Glyph* const> word, int size, Random& random);

}  // namespace millstream::detail
