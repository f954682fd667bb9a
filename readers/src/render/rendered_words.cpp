#include "millstream/readers/rendered_words.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/sources.hpp"
#include "millstream/readers/detail/text.hpp"
#include "millstream/readers/fonts.hpp"
#include "render/draw_word.hpp"

namespace millstream {
namespace {

using detail::Font;

constexpr int longest_rendered_word = 1000;

/// Mostly in capitals, as signs and forms are.
std::u32string in_any_case(std::u32string text, Random& random) {
  const double choice = random.uniform();
  bool starts_word = true;
  for (char32_t& symbol : text) {
    const bool is_capital = choice < 0.5 || (choice < 0.8 && starts_word);
    starts_word = detail::leaves_no_ink(symbol);
    symbol = (is_capital ? utf8proc_toupper : utf8proc_tolower)(static_cast<utf8proc_int32_t>(symbol));
  }
  return text;
}

class WordRenderer {
 public:
  explicit WordRenderer(RenderOptions options) : options_(std::move(options)) {
    std::set<char32_t> symbols;
    for_each_text([&symbols](const std::u32string& text) { symbols.insert(text.begin(), text.end()); });
    detail::require(!symbols.empty(), "rendered_words: there is no symbol to draw");
    for (const std::filesystem::path& path : options_.fonts) add_fonts(path, symbols);
    if (options_.words && options_.only_drawable) {
      std::erase_if(options_.words->lines,
                    [this](const std::string& line) { return !can_draw(detail::symbols_of(line)); });
      if (options_.words->lines.empty())
        throw Error({options_.words->name}, {}, "the fonts can draw none of these",
                    "add a font that has them");
    }
    for_each_text([this](const std::u32string& text) { check(text); });
    if (options_.words) std::erase(options_.words->lines, "");
  }

  Example<Image, std::string> operator()(Random& random) const {
    const auto [text, face] =
        options_.words ? pick_word(options_.words->lines, random) : make_up_word(random);
    std::u32string shown = options_.any_case ? in_any_case(text, random) : text;
    if (options_.any_case && !face->font.draws(shown)) shown = text;
    const auto rows = options_.varied ? std::nullopt : std::optional(face->rows);
    return {options_.scene
                ? detail::draw_scene_word(shown, face->font, options_.varied, options_.font_size, random)
                : detail::draw_plain_word(shown, face->font, rows, options_.font_size, random),
            detail::to_utf8(text)};
  }

  /// Of the words and the fonts' shapes, wherever their files lie.
  std::uint64_t fingerprint() const {
    return std::accumulate(
        shapes_.begin(), shapes_.end(), options_.words ? detail::key_of(options_.words->lines, 0).low : 0,
        [](std::uint64_t hash, std::uint64_t shape) { return detail::derived(hash, shape); });
  }

 private:
  struct Typeface {
    Font font;
    detail::LineRows rows;  // That all the symbols take.
  };
  using Choice = std::pair<std::u32string, const Typeface*>;

  void add_fonts(const std::filesystem::path& path, const std::set<char32_t>& symbols) {
    const bool is_folder = detail::kind_of(path) == FileKind::folder;
    const std::vector<std::filesystem::path> files = is_folder ? detail::fonts_in(path) : std::vector{path};
    if (files.empty()) throw Error({path.native()}, {}, "the folder has no .ttf, .otf or .ttc file");
    for (const std::filesystem::path& file : files) {
      Typeface face{Font(file, options_.font_size)};
      if (std::ranges::none_of(symbols, [&face](char32_t symbol) { return face.font.draws(symbol); }))
        continue;
      for (const char32_t symbol : symbols) {
        const detail::Glyph& glyph = face.font.glyph(symbol);
        face.rows = {std::min(face.rows.top, glyph.top),
                     std::max(face.rows.bottom, glyph.top + glyph.height)};
        shapes_.push_back(detail::key_of(glyph.coverage, 0).low);
      }
      if (!is_folder || !face.font.is_dingbats()) faces_.push_back(std::move(face));
    }
  }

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

  bool can_draw(const std::u32string& text) const {
    return text.size() <= longest_rendered_word && !std::ranges::all_of(text, detail::leaves_no_ink) &&
           some_font_draws(text);
  }

  void check(const std::u32string& text) const {
    if (can_draw(text)) return;
    if (text.size() > longest_rendered_word)
      throw Error(fmt::format("a word may have at most {} symbols", longest_rendered_word));
    if (std::ranges::all_of(text, detail::leaves_no_ink)) throw Error("a space cannot be drawn by itself");
    for (const char32_t symbol : text) {
      if (some_font_draws({&symbol, 1})) continue;
      throw Error(fmt::format("no font has '{}' (U+{:04X})", detail::one_line(detail::to_utf8(symbol)),
                              std::uint32_t{symbol}),
                  "add a font that has it");
    }
    throw Error("no one font has all the symbols of the word");
  }

  bool some_font_draws(std::u32string_view text) const {
    return std::ranges::any_of(faces_, [text](const Typeface& face) { return face.font.draws(text); });
  }

  Choice pick_word(const std::vector<std::string>& words, Random& random) const {
    const std::u32string text = detail::symbols_of(words[random.below(words.size())]);
    while (true) {
      const Typeface& face = faces_[random.below(faces_.size())];
      if (face.font.draws(text)) return {text, &face};
    }
  }

  Choice make_up_word(Random& random) const {
    const Typeface& face = faces_[random.below(faces_.size())];
    const std::size_t length =
        options_.min_length + random.below(options_.max_length - options_.min_length + 1);
    std::u32string text;
    while (text.size() < length) {
      const char32_t symbol = alphabet_[random.below(alphabet_.size())];
      if (face.font.draws(symbol)) text += symbol;
    }
    return {text, &face};
  }

  RenderOptions options_;
  std::u32string alphabet_ = detail::symbols_of(options_.alphabet);
  std::vector<Typeface> faces_;        // Those that have any of the symbols.
  std::vector<std::uint64_t> shapes_;  // A hash of each symbol in each font.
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
  if (options.varied || options.any_case)
    source.version = version_of(source.version, options.varied, options.any_case);
  draw = [renderer](Random& random) { return (*renderer)(random); };
}

Reader<Example<Image, std::string>> rendered_words(const RenderOptions& options) {
  const auto painter = std::make_shared<const detail::WordPainter>(options);
  return indexed(
      options.count, [painter](std::int64_t, Random& random) { return painter->draw(random); },
      painter->source);
}

}  // namespace millstream
