#include "millstream/readers/rendered_words.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <set>
#include <utility>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/sources.hpp"
#include "millstream/readers/detail/text.hpp"
#include "millstream/readers/list_files.hpp"
#include "render/draw_word.hpp"

namespace millstream {
namespace {

using detail::Font;
using detail::Glyph;

constexpr int longest_rendered_word = 1000;

std::vector<std::string> font_files(const std::vector<std::filesystem::path>& paths) {
  std::vector<std::string> files;
  for (const auto& path : paths) {
    const std::size_t before = files.size();
    if (detail::kind_of(path) != FileKind::folder) {
      files.push_back(path);
      continue;
    }
    for (const File& file : list_files(path).open({.threads = 1})) {
      if (detail::has_extension(file.path, {".ttf", ".otf", ".ttc"})) files.push_back(file.path);
    }
    if (files.size() == before) throw Error({path.native()}, {}, "the folder has no .ttf, .otf or .ttc file");
  }
  return files;
}

/// Glyphs are set one after another from the left, which would make nonsense of these.
bool needs_shaping(char32_t symbol) {
  const utf8proc_property_t& property = *utf8proc_get_property(static_cast<utf8proc_int32_t>(symbol));
  return property.bidi_class == UTF8PROC_BIDI_CLASS_R || property.bidi_class == UTF8PROC_BIDI_CLASS_AL ||
         (property.category >= UTF8PROC_CATEGORY_MN && property.category <= UTF8PROC_CATEGORY_ME);
}

class WordRenderer {
 public:
  explicit WordRenderer(RenderOptions options) : options_(std::move(options)) {
    std::set<char32_t> symbols;
    for_each_text([&symbols](const std::u32string& text) { symbols.insert(text.begin(), text.end()); });
    detail::require(!symbols.empty(), "rendered_words: there is no symbol to draw");
    symbols_.assign(symbols.begin(), symbols.end());
    for (const std::string& file : font_files(options_.fonts)) {
      Font font = detail::load_font(file, symbols_, options_.font_size);
      if (std::ranges::any_of(font.glyphs, &Glyph::found)) fonts_.push_back(std::move(font));
    }
    for_each_text([this](const std::u32string& text) { check(text); });
    if (options_.words) std::erase(options_.words->lines, "");
  }

  Example<Image, std::string> operator()(Random& random) const {
    const auto [text, font] =
        options_.words ? pick_word(options_.words->lines, random) : make_up_word(random);
    std::vector<const Glyph*> word;
    std::string label;
    for (const char32_t symbol : text) {
      word.push_back(&glyph(*font, symbol));
      label += detail::to_utf8(symbol);
    }
    return {options_.scene ? detail::draw_scene_word(word, options_.font_size, random)
                           : detail::draw_plain_word(word, *font, options_.font_size, random),
            std::move(label)};
  }

  /// Of the words and the fonts' shapes, wherever their files lie.
  std::uint64_t fingerprint() const {
    std::uint64_t hash = options_.words ? detail::key_of(options_.words->lines, 0).low : 0;
    for (const Font& font : fonts_) {
      for (const Glyph& glyph : font.glyphs)
        hash = detail::derived(hash, detail::key_of(glyph.coverage, 0).low);
    }
    return hash;
  }

 private:
  using Choice = std::pair<std::u32string, const Font*>;

  /// Visits what some one font must be able to draw: each word, or each symbol of the alphabet.
  template <class Visit>
  void for_each_text(const Visit& visit) const {
    if (!options_.words) {
      for (const char32_t symbol : alphabet_) visit(std::u32string(1, symbol));
      return;
    }
    const auto& [lines, name] = *options_.words;
    for (std::size_t line = 0; line < lines.size(); ++line) {
      try {
        if (!lines[line].empty()) visit(detail::symbols_of(lines[line]));
      } catch (const Error&) {
        std::rethrow_exception(detail::blame({name, line + 1}, {}));
      }
    }
  }

  void check(const std::u32string& text) const {
    if (text.size() > longest_rendered_word)
      throw Error(fmt::format("a word may have at most {} symbols", longest_rendered_word));
    if (std::ranges::all_of(text, detail::is_a_space)) throw Error("a space cannot be drawn by itself");
    for (const char32_t symbol : text) {
      const auto named = [symbol] {
        return fmt::format("'{}' (U+{:04X})", detail::one_line(detail::to_utf8(symbol)),
                           std::uint32_t{symbol});
      };
      if (needs_shaping(symbol))
        throw Error(named() + " is a combining mark or is written from the right, and cannot be rendered");
      if (!some_font_draws({&symbol, 1})) throw Error("no font has " + named(), "add a font that has it");
    }
    if (!some_font_draws(text)) throw Error("no one font has all the symbols of the word");
  }

  const Glyph& glyph(const Font& font, char32_t symbol) const {
    return font.glyphs[std::ranges::lower_bound(symbols_, symbol) - symbols_.begin()];
  }
  bool draws(const Font& font, std::u32string_view text) const {
    return std::ranges::all_of(text, [&](char32_t symbol) { return glyph(font, symbol).found; });
  }
  bool some_font_draws(std::u32string_view text) const {
    return std::ranges::any_of(fonts_, [&](const Font& font) { return draws(font, text); });
  }

  Choice pick_word(const std::vector<std::string>& words, Random& random) const {
    const std::u32string text = detail::symbols_of(words[random.below(words.size())]);
    while (true) {
      const Font& font = fonts_[random.below(fonts_.size())];
      if (draws(font, text)) return {text, &font};
    }
  }

  Choice make_up_word(Random& random) const {
    const Font& font = fonts_[random.below(fonts_.size())];
    const std::size_t length =
        options_.min_length + random.below(options_.max_length - options_.min_length + 1);
    std::u32string text;
    while (text.size() < length) {
      const char32_t symbol = alphabet_[random.below(alphabet_.size())];
      if (glyph(font, symbol).found) text += symbol;
    }
    return {text, &font};
  }

  RenderOptions options_;
  std::u32string alphabet_ = detail::symbols_of(options_.alphabet);
  std::u32string symbols_;   // Sorted.
  std::vector<Font> fonts_;  // Those that have any of them.
};

}  // namespace

detail::WordPainter::WordPainter(const RenderOptions& options) {
  detail::require(!options.fonts.empty(), "rendered_words: give at least one font");
  detail::require(1 <= options.min_length && options.min_length <= options.max_length &&
                      options.max_length <= longest_rendered_word,
                  "rendered_words: lengths must lie between 1 and 1000, the least first");
  detail::require(8 <= options.font_size && options.font_size <= 256,
                  "rendered_words: the font size must lie between 8 and 256");

  const auto renderer = std::make_shared<const WordRenderer>(options);
  source = {.name = "rendered_words",
            .version = version_of(options.alphabet, options.min_length, options.max_length, options.font_size,
                                  options.scene),
            .fingerprint = [renderer] { return renderer->fingerprint(); }};
  draw = [renderer](Random& random) { return (*renderer)(random); };
}

Reader<Example<Image, std::string>> rendered_words(const RenderOptions& options) {
  const auto painter = std::make_shared<const detail::WordPainter>(options);
  return indexed(
      options.count, [painter](std::int64_t, Random& random) { return painter->draw(random); },
      painter->source);
}

}  // namespace millstream
