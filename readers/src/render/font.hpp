#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "millstream/readers/bidi.hpp"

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

/// Glyphs along a baseline that starts at the origin.
struct SetLine {
  struct Placed {
    const Glyph* glyph;  ///< It lasts as long as its font.
    int left;
    int top;
  };

  std::vector<Placed> glyphs;
  int pen = 0;
};

/// A font at one size. Any thread may use it.
class Font {
 public:
  /// Throws an Error unless FreeType can scale the file.
  Font(const std::string& path, int size);

  /// The symbol as it stands alone, or the font's box.
  const Glyph& glyph(char32_t symbol) const;
  bool draws(char32_t symbol) const;
  bool draws(std::u32string_view text) const;
  /// Whether it has pictures, or the signs of mathematics, in the places of the Latin letters.
  bool is_dingbats() const;

  /// Sets typed text. `spacing` parts the letters, unless they join, combine or run from the right.
  SetLine set(std::u32string_view text, int spacing) const;
  /// Shapes the run, and adds it to the right end of the line.
  void append(const TextRun& run, SetLine& line) const;

 private:
  struct Face;
  std::shared_ptr<Face> face_;
};

/// Spaces, joiners and marks of direction.
bool leaves_no_ink(char32_t symbol);

}  // namespace millstream::detail
