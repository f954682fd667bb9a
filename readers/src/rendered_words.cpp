#include "millstream/readers/rendered_words.hpp"

#include <algorithm>
#include <climits>
#include <utility>

#include "font.hpp"
#include "millstream/pipeline/sources.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream {
namespace {

using detail::Font;
using detail::Glyph;

int between(Random& random, int low, int high) {
  return low + static_cast<int>(random.below(high - low + 1));
}

/// How much ink covers each pixel, from 0 to 255.
Image typeset(const std::vector<const Glyph*>& word, const Font& font, int size, Random& random) {
  const int spacing = between(random, 0, size / 8);
  std::vector<int> lefts;
  lefts.reserve(word.size());
  int pen = 0;
  int left = INT_MAX;
  int right = INT_MIN;
  for (const Glyph* glyph : word) {
    lefts.push_back(pen + glyph->left);
    left = std::min(left, lefts.back());
    right = std::max(right, lefts.back() + glyph->width);
    pen += glyph->advance + spacing;
  }
  left -= between(random, 1, size / 4);
  right += between(random, 1, size / 4);
  const int top = font.top - between(random, 1, size / 5);
  const int bottom = font.bottom + between(random, 1, size / 5);

  Image ink = Image::blank(right - left, bottom - top, Color::gray);
  for (std::size_t i = 0; i < word.size(); ++i) {
    const Glyph& glyph = *word[i];
    for (int y = 0; y < glyph.height; ++y) {
      for (int x = 0; x < glyph.width; ++x) {
        std::uint8_t& pixel = ink.pixels[(glyph.top - top + y) * ink.width + lefts[i] - left + x];
        pixel = std::max(pixel, glyph.coverage[y * glyph.width + x]);
      }
    }
  }
  return ink;
}

/// Turns coverage into dark ink on lighter, grainy paper.
void shade(Image& image, Random& random) {
  const int ink = between(random, 0, 90);
  const int paper = between(random, 160, 255);
  const int grain = between(random, 0, 12);
  for (std::uint8_t& pixel : image.pixels) {
    pixel = std::clamp(paper + (ink - paper) * pixel / 255 + between(random, -grain, grain), 0, 255);
  }
}

}  // namespace

Reader<Example<Image, std::string>> rendered_words(const RenderOptions& options) {
  const std::u32string alphabet = detail::symbols_of(options.alphabet);
  detail::require(!options.fonts.empty(), "rendered_words: give at least one font");
  detail::require(!alphabet.empty(), "rendered_words: the alphabet is empty");
  detail::require(
      1 <= options.min_length && options.min_length <= options.max_length && options.max_length <= 1000,
      "rendered_words: lengths must lie between 1 and 1000, the least first");
  detail::require(8 <= options.font_size && options.font_size <= 256,
                  "rendered_words: the font size must lie between 8 and 256");

  std::vector<Font> fonts;
  fonts.reserve(options.fonts.size());
  for (const auto& path : options.fonts)
    fonts.push_back(detail::load_font(path, alphabet, options.font_size));

  auto render = [options, alphabet, fonts = std::move(fonts)](std::int64_t, Random& random) {
    const Font& font = fonts[random.below(fonts.size())];
    std::vector<const Glyph*> word(between(random, options.min_length, options.max_length));
    std::string label;
    for (const Glyph*& glyph : word) {
      const std::size_t symbol = random.below(alphabet.size());
      glyph = &font.glyphs[symbol];
      label += detail::to_utf8(alphabet[symbol]);
    }
    Image image = typeset(word, font, options.font_size, random);
    shade(image, random);
    return Example<Image, std::string>{std::move(image), std::move(label)};
  };
  const std::string version = detail::version_of(options.alphabet, options.min_length, options.max_length,
                                                 options.font_size, options.fonts.size());
  return indexed(options.count, std::move(render), {.name = "rendered_words", .version = version});
}

}  // namespace millstream
