#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "millstream/pipeline/source.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/image.hpp"
#include "millstream/readers/word_list.hpp"

namespace millstream {

struct RenderOptions {
  /// Font files that FreeType can scale, or folders of them. A word is drawn only in a font that has all its
  /// symbols. Fonts of dingbats in a folder are left out.
  std::vector<std::filesystem::path> fonts;
  std::int64_t count = 1000;
  /// These three are for random strings.
  std::string alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  int min_length = 3;
  int max_length = 8;
  int font_size = 32;  ///< In pixels.
  /// To pick from at random, in place of random strings. One that is listed twice comes twice as often.
  std::optional<WordList> words;
  /// Like words cut from photographs: tilted, bent, outlined or shadowed, in any shade, among other text.
  /// Otherwise they are dark on light, and straight.
  bool scene = false;
  /// As varied as real text. Plain words are cropped to their ink and often worn, as in a scan. Those of a
  /// scene may be heavy, condensed, arched, framed, faint or distant.
  bool varied = false;
  /// A word may be drawn in capitals, in small letters or capitalised, while its label stays as it is.
  bool any_case = false;
  /// Leaves out the listed words that cannot be drawn, which are otherwise an Error.
  bool only_drawable = false;
};

/// Words drawn in grey with a random font, spacing, margins, shades and noise. Each seed and pass gives new
/// ones. The fonts are read at once, and an Error names any word or symbol that none of them can draw.
///
///     rendered_words({.fonts = {"DejaVuSans.ttf"}, .count = 5000}) | resize({.width = 96, .height = 32})
Reader<Example<Image, std::string>> rendered_words(const RenderOptions& options);

namespace detail {

/// The two halves of that source, for a chain that puts off the drawing.
struct WordPainter {
  explicit WordPainter(const RenderOptions& options);

  SourceOptions source;
  std::function<Example<Image, std::string>(Random&)> draw;
};

}  // namespace detail

}  // namespace millstream
