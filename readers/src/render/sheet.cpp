#include "millstream/readers/sheet.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "image/mat.hpp"
#include "millstream/readers/fonts.hpp"
#include "millstream/readers/resize.hpp"
#include "render/font.hpp"

namespace millstream {
namespace {

constexpr int largest_side = 256;
constexpr int narrowest_cell = 96;
constexpr int gutter = 8;
constexpr int caption_size = 14;
constexpr int caption_baseline = 16;
constexpr int caption_height = 22;
constexpr std::size_t longest_caption = 200;  // More than fit, and a bound on marks that take no room.
constexpr char32_t ellipsis = U'…';

Image thumbnail(const Image& image) {
  const auto [width, height] = detail::extent_of(image);
  const double scale = 1.0 * largest_side / std::max({width, height, largest_side});
  const auto scaled = [scale](int side) { return std::max(static_cast<int>(std::lround(side * scale)), 1); };
  return converted(resized(image, {.width = scaled(width), .height = scaled(height)}), Color::rgb);
}

/// A label may be a file's name, which can hold any bytes.
std::u32string caption_of(std::string_view label) {
  std::u32string symbols;
  while (!label.empty() && symbols.size() < longest_caption) {
    utf8proc_int32_t symbol = 0;
    const utf8proc_ssize_t size =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(label.data()), std::ssize(label), &symbol);
    symbols += size > 0 ? static_cast<char32_t>(symbol) : U'\uFFFD';
    label.remove_prefix(std::max<utf8proc_ssize_t>(size, 1));
  }
  return label.empty() ? symbols : symbols + ellipsis;
}

class Lettering {
 public:
  /// Installed fonts make up for the symbols that `font` lacks.
  Lettering(const std::filesystem::path& font, std::set<char32_t> symbols) {
    const auto covers_more = [&symbols](const detail::Font& next) {
      return std::erase_if(symbols, [&next](char32_t symbol) { return next.draws(symbol); }) > 0;
    };
    covers_more(fonts_.emplace_back(font, caption_size));
    std::erase_if(symbols, [](char32_t symbol) { return symbol < U' '; });
    for (const std::filesystem::path& file : symbols.empty() ? Files() : installed_fonts()) {
      if (symbols.empty()) break;
      try {
        if (detail::Font next(file, caption_size); covers_more(next)) fonts_.push_back(std::move(next));
      } catch (const Error&) {
        continue;  // A damaged font that nobody asked for is no reason to go without a sheet.
      }
    }
  }

  /// In white, centred, and clipped to the strip.
  void write(std::u32string text, cv::Mat strip) const {
    detail::SetLine line = set(text);
    while (line.pen > strip.cols && !text.empty()) {
      text.pop_back();
      line = set(text + ellipsis);
    }
    for (const auto& [glyph, left, top] : line.glyphs)
      stamp(*glyph, {(strip.cols - line.pen) / 2 + left, caption_baseline + top}, strip);
  }

 private:
  using Files = std::vector<std::filesystem::path>;

  detail::SetLine set(std::u32string_view text) const {
    detail::SetLine line;
    for (const detail::TextRun& run : detail::runs_of(text)) {
      const auto symbols_drawn = [&run](const detail::Font& font) {
        return std::ranges::count_if(run.text, [&font](char32_t symbol) { return font.draws(symbol); });
      };
      std::ranges::max_element(fonts_, {}, symbols_drawn)->append(run, line);
    }
    return line;
  }

  static void stamp(const detail::Glyph& glyph, cv::Point corner, cv::Mat& strip) {
    const cv::Rect box(corner, cv::Size(glyph.width, glyph.height));
    const cv::Rect seen = box & cv::Rect({}, strip.size());
    for (int y = seen.y; y < seen.br().y; ++y) {
      for (int x = seen.x; x < seen.br().x; ++x) {
        const int coverage = glyph.coverage[(y - box.y) * glyph.width + x - box.x];
        for (std::uint8_t& value : strip.at<cv::Vec3b>(y, x).val) value += (255 - value) * coverage / 255;
      }
    }
  }

  std::vector<detail::Font> fonts_;
};

}  // namespace

Image contact_sheet(const std::vector<Example<Image, std::string>>& samples,
                    const std::filesystem::path& font) {
  std::vector<Example<Image, std::u32string>> cells;
  cells.reserve(samples.size());
  std::set<char32_t> symbols{ellipsis};
  cv::Size frame(narrowest_cell, 1);
  for (const auto& sample : samples) {
    cells.emplace_back(thumbnail(sample.input), caption_of(sample.label));
    const auto& [image, caption] = cells.back();
    symbols.insert(caption.begin(), caption.end());
    frame = {std::max(frame.width, image.width), std::max(frame.height, image.height)};
  }
  const Lettering lettering(font, symbols);

  // As many columns as make the sheet about square.
  const cv::Size step = frame + cv::Size(gutter, caption_height + gutter);
  const int count = std::max(static_cast<int>(cells.size()), 1);
  const int columns = std::min(static_cast<int>(std::ceil(std::sqrt(count / step.aspectRatio()))), count);
  const int rows = (count + columns - 1) / columns;
  Image sheet = Image::blank(gutter + columns * step.width, gutter + rows * step.height, Color::rgb);
  cv::Mat canvas = detail::as_mat(sheet);
  canvas.setTo(cv::Scalar(52, 64, 84));  // Tinted, so that the edges of any grey image show.

  for (int i = 0; std::cmp_less(i, cells.size()); ++i) {
    auto& [image, caption] = cells[i];
    const int left = gutter + i % columns * step.width;
    const int bottom = gutter + i / columns * step.height + frame.height;
    detail::as_mat(image).copyTo(
        canvas({left + (frame.width - image.width) / 2, bottom - image.height, image.width, image.height}));
    lettering.write(caption, canvas({left, bottom, frame.width, caption_height}));
  }
  return sheet;
}

}  // namespace millstream
