#include "render/font.hpp"

#include <freetype/freetype.h>
#include <freetype/tttables.h>
#include <harfbuzz/hb.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <unordered_map>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/error.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream::detail {
namespace {

// FreeType and HarfBuzz measure in these parts of a pixel.
constexpr int subpixels = 64;

Glyph copy_of(const FT_GlyphSlotRec& slot) {
  Glyph glyph{.left = slot.bitmap_left,
              .top = -slot.bitmap_top,
              .width = static_cast<int>(slot.bitmap.width),
              .height = static_cast<int>(slot.bitmap.rows),
              .advance = static_cast<int>((slot.advance.x + subpixels / 2) / subpixels)};
  for (std::ptrdiff_t y = 0; y < glyph.height; ++y) {
    const std::uint8_t* row = slot.bitmap.buffer + y * slot.bitmap.pitch;
    glyph.coverage.insert(glyph.coverage.end(), row, row + glyph.width);
  }
  return glyph;
}

int whole_pixels(hb_position_t length) { return static_cast<int>(std::lround(1.0 * length / subpixels)); }

bool is_a_format(char32_t symbol) {
  const auto point = static_cast<UChar32>(symbol);
  return u_charType(point) == U_FORMAT_CHAR &&
         u_hasBinaryProperty(point, UCHAR_DEFAULT_IGNORABLE_CODE_POINT) != 0;
}

bool joins_or_combines(char32_t symbol) {
  const auto point = static_cast<UChar32>(symbol);
  return (U_GET_GC_MASK(point) & (U_GC_M_MASK | U_GC_CF_MASK)) != 0 ||
         u_getIntPropertyValue(point, UCHAR_JOINING_TYPE) != U_JT_NON_JOINING ||
         u_getIntPropertyValue(point, UCHAR_GRAPHEME_CLUSTER_BREAK) == U_GCB_SPACING_MARK;
}

/// Zapf's dingbats are named a1, a2 and so on, and others have names such as "alpha" or "scissors".
bool names_a_picture(std::string_view name) {
  const auto is_digit = [](char c) { return '0' <= c && c <= '9'; };
  const auto is_letter = [](char c) { return 'a' <= (c | ' ') && (c | ' ') <= 'z'; };
  return name.size() > 1 && (std::ranges::all_of(name, is_letter) ||
                             (name.front() == 'a' && std::ranges::all_of(name.substr(1), is_digit)));
}

}  // namespace

/// HarfBuzz's font may be shared between threads. FreeType's face may not, so each glyph is drawn once and
/// kept.
struct Font::Face {
  FT_UInt index_of(char32_t symbol) {
    const std::scoped_lock lock(mutex);
    return FT_Get_Char_Index(outlines, symbol);
  }

  const Glyph& drawn(FT_UInt index) {
    const std::scoped_lock lock(mutex);
    const auto [place, is_new] = glyphs.try_emplace(index);
    if (is_new &&
        FT_Load_Glyph(outlines, index, FT_LOAD_RENDER | FT_LOAD_NO_HINTING | FT_LOAD_NO_BITMAP) == 0)
      place->second = copy_of(*outlines->glyph);
    return place->second;
  }

  std::unique_ptr<hb_blob_t, decltype(&hb_blob_destroy)> file{nullptr, hb_blob_destroy};
  std::unique_ptr<FT_LibraryRec_, decltype(&FT_Done_FreeType)> library{nullptr, FT_Done_FreeType};
  FT_Face outlines = nullptr;  // It goes with the library.
  std::unique_ptr<hb_font_t, decltype(&hb_font_destroy)> shaper{nullptr, hb_font_destroy};
  std::mutex mutex;
  std::unordered_map<FT_UInt, Glyph> glyphs;
};

bool leaves_no_ink(char32_t symbol) {
  return u_charType(static_cast<UChar32>(symbol)) == U_SPACE_SEPARATOR || is_a_format(symbol);
}

Font::Font(const std::string& path, int size) : face_(std::make_shared<Face>()) {
  // The file is mapped, so hundreds of large fonts take little memory.
  face_->file.reset(hb_blob_create_from_file_or_fail(path.c_str()));
  if (!face_->file) throw_file_error(path);
  unsigned length = 0;
  const char* bytes = hb_blob_get_data(face_->file.get(), &length);
  FT_Library library = nullptr;
  if (FT_Init_FreeType(&library) != 0) throw std::bad_alloc();
  face_->library.reset(library);
  if (FT_New_Memory_Face(library, reinterpret_cast<const FT_Byte*>(bytes), length, 0, &face_->outlines) !=
          0 ||
      !FT_IS_SCALABLE(face_->outlines) || FT_Set_Pixel_Sizes(face_->outlines, 0, size) != 0) {
    throw Error(path + ": not a scalable font");
  }

  hb_face_t* face = hb_face_create(face_->file.get(), 0);
  face_->shaper.reset(hb_font_create(face));
  hb_face_destroy(face);
  hb_font_set_scale(face_->shaper.get(), size * subpixels, size * subpixels);
}

const Glyph& Font::glyph(char32_t symbol) const { return face_->drawn(face_->index_of(symbol)); }

bool Font::draws(char32_t symbol) const {
  const FT_UInt index = face_->index_of(symbol);
  return (index != 0 && (face_->drawn(index).height > 0 || leaves_no_ink(symbol))) || is_a_format(symbol);
}

bool Font::draws(std::u32string_view text) const {
  return std::ranges::all_of(text, [this](char32_t symbol) { return draws(symbol); });
}

bool Font::is_dingbats() const {
  const std::scoped_lock lock(face_->mutex);
  constexpr int symbolic_class = 12;
  constexpr int pictorial_kind = 5;
  const auto* table = static_cast<const TT_OS2*>(FT_Get_Sfnt_Table(face_->outlines, FT_SFNT_OS2));
  int letters = 0;
  int pictures = 0;
  for (char32_t letter = U'a'; letter <= U'z'; ++letter) {
    const FT_UInt index = FT_Get_Char_Index(face_->outlines, letter);
    if (index == 0) continue;
    ++letters;
    std::array<char, 32> name{};
    if (FT_Get_Glyph_Name(face_->outlines, index, name.data(), name.size()) == 0 &&
        names_a_picture(name.data()))
      ++pictures;
  }
  const bool says_so =
      table != nullptr && (table->sFamilyClass / 256 == symbolic_class || table->panose[0] == pictorial_kind);
  return letters > 0 && (says_so || 2 * pictures > letters);
}

SetLine Font::set(std::u32string_view text, int spacing) const {
  SetLine line;
  if (std::ranges::any_of(text, joins_or_combines) || has_right_to_left(to_utf8(text))) {
    for (const TextRun& run : runs_of(text)) append(run, line);
    return line;
  }
  for (const char32_t symbol : text) {
    const Glyph& next = glyph(symbol);
    line.glyphs.push_back({&next, line.pen + next.left, next.top});
    line.pen += next.advance + spacing;
  }
  return line;
}

void Font::append(const TextRun& run, SetLine& line) const {
  const std::unique_ptr<hb_buffer_t, decltype(&hb_buffer_destroy)> buffer(hb_buffer_create(),
                                                                          hb_buffer_destroy);
  const std::vector<hb_codepoint_t> symbols(run.text.begin(), run.text.end());
  hb_buffer_add_codepoints(buffer.get(), symbols.data(), static_cast<int>(symbols.size()), 0, -1);
  hb_buffer_set_direction(buffer.get(), run.right_to_left ? HB_DIRECTION_RTL : HB_DIRECTION_LTR);
  // Left unset, the language would be that of the process's locale.
  hb_buffer_set_language(buffer.get(), hb_language_from_string("und", -1));
  hb_buffer_set_flags(buffer.get(), HB_BUFFER_FLAG_REMOVE_DEFAULT_IGNORABLES);
  hb_buffer_guess_segment_properties(buffer.get());
  hb_shape(face_->shaper.get(), buffer.get(), nullptr, 0);

  unsigned count = 0;
  const hb_glyph_info_t* glyphs = hb_buffer_get_glyph_infos(buffer.get(), &count);
  const hb_glyph_position_t* places = hb_buffer_get_glyph_positions(buffer.get(), nullptr);
  hb_position_t pen = line.pen * subpixels;
  for (unsigned i = 0; i < count; ++i) {
    const Glyph& next = face_->drawn(glyphs[i].codepoint);
    line.glyphs.push_back({&next, whole_pixels(pen + places[i].x_offset) + next.left,
                           next.top - whole_pixels(places[i].y_offset)});
    pen += places[i].x_advance;
  }
  line.pen = whole_pixels(pen);
}

}  // namespace millstream::detail
