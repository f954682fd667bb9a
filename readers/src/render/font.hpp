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
  /// If not, this is the font's box, or a blank.
  bool found = false;
};

/// Some symbols of a font, drawn ahead of time: a FreeType face cannot be shared between threads.
struct Font {
  std::vector<Glyph> glyphs;  ///< In the order of the symbols.
  int top = 0;                ///< Of the highest glyph.
  int bottom = 0;
};

/// The only symbols that are meant to leave no ink.
bool is_a_space(char32_t symbol);

Font load_font(const std::string& path, std::u32string_view symbols, int size);

}  // namespace millstream::detail
