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

/// The options of `rendered_words`. You must give at least one font.
struct RenderOptions {
  /// Local files of scalable fonts, or folders of `.ttf`, `.otf` and `.ttc` files. Of a collection, the first
  /// font is used. A word is drawn only in a font that has all its symbols. A font of dingbats claims to have
  /// letters, so it is left out of a folder, but it is used if you name it.
  std::vector<std::filesystem::path> fonts;
  /// The number of images in a pass.
  std::int64_t count = 1000;
  /// The symbols of random strings, which are drawn if there are no `words`. A space is not allowed.
  std::string alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  int min_length = 3;  ///< The fewest symbols in a random string, at least 1.
  int max_length = 8;  ///< The most symbols in a random string, up to 1,000.
  int font_size = 32;  ///< The size of the font in pixels, from 8 to 256.
  /// Words or phrases to pick from at random, in place of random strings. A word that is listed twice comes
  /// twice as often, and none may have over 1,000 symbols.
  std::optional<WordList> words;
  /// Makes the words look as if they were cut from photographs: tilted, bent, outlined or shadowed, in any
  /// shade, and among other text. Otherwise they are straight, and dark on light.
  bool scene = false;
  /// Adds more of the variety of real text. Plain words are cropped to their ink and often worn, as in a
  /// scan. With `scene`, words may be heavy, condensed, arched, framed, faint or distant.
  bool varied = false;
  /// Draws each word in capitals, in small letters or capitalised, at random, while its label stays as it is.
  bool any_case = false;
  /// Leaves out the listed words that no font can draw, which are otherwise an `Error`.
  bool only_drawable = false;
};

/// A source of grey images of words, each labelled with its text and drawn with a random font, spacing,
/// margins, shades and noise. Each seed and pass gives new images. HarfBuzz shapes scripts whose letters
/// join, combine or run from the right, such as Arabic, Hebrew, Devanagari and Thai.
///
/// The fonts are read during this call, which throws an `Error` that names any word or symbol that none of
/// them can draw.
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
