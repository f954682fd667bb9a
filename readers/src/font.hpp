#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace millstream::detail {

/// Positions are in pixels from the pen, with y growing downwards.
struct Glyph {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
  int advance = 0;
  std::vector<std::uint8_t> coverage;
};

/// Some symbols of a font, drawn ahead of time: a FreeType face cannot be shared between threads.
struct Font {
  std::vector<Glyph> glyphs;  ///< In the order of the symbols.
  int top = 0;                ///< Of the highest glyph.
  int bottom = 0;
};

/// What becomes of a symbol that the font lacks or leaves blank: an Error, or the font's box or blank.
enum class Missing : bool { refuse, draw };

Font load_font(const std::string& path, std::u32string_view symbols, int size,
               Missing missing = Missing::refuse);

}  // namespace millstream::detail
