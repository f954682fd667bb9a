#include "render/font.hpp"

#include <freetype/freetype.h>
#include <utf8proc.h>

#include <algorithm>
#include <memory>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/error.hpp"

namespace millstream::detail {
namespace {

Glyph copy_of(const FT_GlyphSlotRec& slot) {
  Glyph glyph{.left = slot.bitmap_left,
              .top = -slot.bitmap_top,
              .width = static_cast<int>(slot.bitmap.width),
              .height = static_cast<int>(slot.bitmap.rows),
              .advance = static_cast<int>((slot.advance.x + 32) / 64)};
  for (std::ptrdiff_t y = 0; y < glyph.height; ++y) {
    const std::uint8_t* row = slot.bitmap.buffer + y * slot.bitmap.pitch;
    glyph.coverage.insert(glyph.coverage.end(), row, row + glyph.width);
  }
  return glyph;
}

}  // namespace

bool is_a_space(char32_t symbol) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(symbol)) == UTF8PROC_CATEGORY_ZS;
}

Font load_font(const std::string& path, std::u32string_view symbols, int size) {
  const std::string bytes = read_file(path, std::size_t{1} << 30U);
  FT_Library library = nullptr;
  if (FT_Init_FreeType(&library) != 0) throw std::bad_alloc();
  const std::unique_ptr<FT_LibraryRec_, decltype(&FT_Done_FreeType)> owner(library, FT_Done_FreeType);

  FT_Face face = nullptr;  // It goes with the library.
  if (FT_New_Memory_Face(library, reinterpret_cast<const FT_Byte*>(bytes.data()), std::ssize(bytes), 0,
                         &face) != 0 ||
      !FT_IS_SCALABLE(face) || FT_Set_Pixel_Sizes(face, 0, size) != 0) {
    throw Error(path + ": not a scalable font");
  }

  Font font;
  for (const char32_t symbol : symbols) {
    const FT_UInt index = FT_Get_Char_Index(face, symbol);
    const bool drawn =
        FT_Load_Glyph(face, index, FT_LOAD_RENDER | FT_LOAD_NO_HINTING | FT_LOAD_NO_BITMAP) == 0;
    Glyph& glyph = font.glyphs.emplace_back(drawn ? copy_of(*face->glyph) : Glyph{});
    glyph.found = index != 0 && drawn && (glyph.height > 0 || is_a_space(symbol));
    font.top = std::min(font.top, glyph.top);
    font.bottom = std::max(font.bottom, glyph.top + glyph.height);
  }
  return font;
}

}  // namespace millstream::detail
