#include "render/draw_word.hpp"

#include <algorithm>
#include <utility>

#include "image/mat.hpp"
#include "image/opencv_geometry.hpp"
#include "render/wear.hpp"

namespace millstream::detail {
namespace {

struct PlacedGlyph {
  const Glyph* glyph;
  cv::Rect box;
};
using Typeset = std::vector<PlacedGlyph>;

Typeset typeset(std::u32string_view word, const Font& font, int spacing) {
  Typeset line;
  for (const auto& [glyph, left, top] : font.set(word, spacing).glyphs)
    line.push_back({glyph, {left, top, glyph->width, glyph->height}});
  return line;
}

cv::Rect bounds_of(const Typeset& line) {
  cv::Rect bounds;
  for (const PlacedGlyph& placed : line) bounds |= placed.box;
  return bounds;
}

/// How much ink covers each pixel of `frame`, from 0 to 255.
Image ink_within(const cv::Rect& frame, const Typeset& line) {
  Image ink = Image::blank(frame.width, frame.height, Color::gray);
  for (const auto& [glyph, box] : line) {
    const cv::Rect seen = box & frame;
    for (int y = seen.y; y < seen.y + seen.height; ++y) {
      for (int x = seen.x; x < seen.x + seen.width; ++x) {
        std::uint8_t& pixel = ink.pixels[(y - frame.y) * ink.width + x - frame.x];
        pixel = std::max(pixel, glyph->coverage[(y - box.y) * box.width + x - box.x]);
      }
    }
  }
  return ink;
}

/// Sets the glyphs along a parabola, whose ends lie `depth` below its middle.
void bend(Typeset& line, double depth) {
  const cv::Rect bounds = bounds_of(line);
  for (auto& [glyph, box] : line) {
    const double place = (2.0 * (box.x - bounds.x) + box.width) / bounds.width - 1;
    box.y += static_cast<int>(depth * place * place);
  }
}

/// Adds the word's own glyphs beside, above and below it, where a loose crop would show a part of them.
void add_neighbours(Typeset& line, int size, Random& random) {
  const Typeset word = line;
  const cv::Rect bounds = bounds_of(word);
  for (const cv::Point side : {cv::Point(-1, 0), cv::Point(1, 0), cv::Point(0, -1), cv::Point(0, 1)}) {
    if (!happens(random, 0.15)) continue;
    const int gap = side.x != 0 ? between(random, size / 5, size / 3) : between(random, size / 12, size / 5);
    const cv::Point shift(side.x * (bounds.width + gap), side.y * (bounds.height + gap));
    const cv::Point slide(side.y * between(random, -size, size), 0);
    for (const auto& [glyph, box] : word) line.push_back({glyph, box + shift + slide});
  }
}

/// The ink of a word that is bent, turned and slanted, cropped as a person would crop it.
cv::Mat posed_ink(std::u32string_view word, const Font& font, int size, Random& random) {
  Typeset line =
      typeset(word, font, between(random, -size / 32, happens(random, 0.15) ? size / 3 : size / 12));
  const double length = static_cast<double>(bounds_of(line).width) / size;
  if (happens(random, 0.15)) bend(line, random.uniform(-1, 1) * size * std::min(0.6, 0.15 * length));
  const double turn = random.uniform(-1, 1) * (happens(random, 0.25) ? std::min(0.3, 0.8 / length) : 0.02);
  const double slant = random.uniform(-1, 1) * (happens(random, 0.2) ? 0.3 : 0.03);
  const cv::Matx22d pose(1, slant - turn, turn, 1);

  std::vector<cv::Point> corners;
  for (const auto& [glyph, box] : line) {
    for (const cv::Point corner :
         {box.tl(), box.br(), cv::Point(box.x, box.br().y), cv::Point(box.br().x, box.y)}) {
      if (!box.empty()) corners.emplace_back(pose * cv::Point2d(corner));
    }
  }
  cv::Rect crop = cv::boundingRect(corners);
  const int loose = happens(random, 0.3) ? size / 2 : size / 5;
  const cv::Point before(between(random, 0, loose), between(random, 0, size / 5));
  const cv::Point after(between(random, 0, loose), between(random, 0, size / 5));
  crop = {crop.tl() - before, crop.br() + after};

  const cv::Rect frame = bounds_of(line) - cv::Point(size, size) + cv::Size(2 * size, 2 * size);
  add_neighbours(line, size, random);
  Image upright = ink_within(frame, line);
  const cv::Point2d shift = pose * cv::Point2d(frame.tl()) - cv::Point2d(crop.tl());
  cv::Mat ink;
  cv::warpAffine(as_mat(upright), ink,
                 cv::Matx23d(pose(0, 0), pose(0, 1), shift.x, pose(1, 0), pose(1, 1), shift.y), crop.size());
  return ink;
}

void paint(Image& image, const cv::Mat& ink, const cv::Mat& shades) {
  for (std::size_t i = 0; i < image.pixels.size(); ++i)
    image.pixels[i] += (shades.data[i] - image.pixels[i]) * ink.data[i] / 255;
}

}  // namespace

Image draw_plain_word(std::u32string_view word, const Font& font, std::optional<LineRows> rows, int size,
                      Random& random) {
  const Typeset line = typeset(word, font, between(random, 0, size / 8));
  const cv::Rect bounds = bounds_of(line);
  const int left = bounds.x - between(random, 1, size / 4);
  const int right = bounds.br().x + between(random, 1, size / 4);
  const LineRows least = rows.value_or(LineRows{.top = -size / 2});
  const int top = std::min(least.top, bounds.y) - between(random, 1, size / 5);
  const int bottom = std::max(least.bottom, bounds.br().y) + between(random, 1, size / 5);
  Image image = ink_within({left, top, right - left, bottom - top}, line);
  if (!rows) wear_print(as_mat(image), size, random);

  const int ink = between(random, 0, 90);
  const int paper = between(random, 160, 255);
  const int grain = between(random, 0, 12);
  for (std::uint8_t& pixel : image.pixels)
    pixel = std::clamp(paper + (ink - paper) * pixel / 255 + between(random, -grain, grain), 0, 255);
  return image;
}

Image draw_scene_word(std::u32string_view word, const Font& font, bool varied, int size, Random& random) {
  cv::Mat ink = posed_ink(word, font, size, random);
  if (happens(random, 0.25)) ink = thickened(ink, size / 32);
  if (varied) ink = as_on_a_sign(ink, word.size(), size, random);

  const int contrast = between(random, 50, 240);
  int letters = between(random, 0, 255 - contrast);
  int wall = letters + contrast;
  if (happens(random, 0.5)) std::swap(letters, wall);
  const auto shades = [&](int level) {
    const int spread = between(random, 0, happens(random, 0.3) ? contrast / 3 : contrast / 10);
    return mottled(ink.size(), level, spread, random);
  };

  Image image = Image::blank(ink.cols, ink.rows, Color::gray);
  cv::Mat background = as_mat(image);
  if (happens(random, 0.25)) {
    // An outline or a shadow sets the letters off, whatever lies behind.
    shades(between(random, 0, 255)).copyTo(background);
    const int reach = std::max(1, size / 20);
    const double right = between(random, -reach, reach);
    const double down = between(random, -reach, reach);
    cv::Mat edge;
    cv::warpAffine(thickened(ink, between(random, 2, 4) * reach), edge, cv::Matx23d(1, 0, right, 0, 1, down),
                   ink.size());
    paint(image, edge, shades(wall));
  } else {
    shades(wall).copyTo(background);
    if (varied) add_clutter(background, wall, contrast / 2, random);
  }
  paint(image, ink, shades(letters));
  if (!varied) return image;
  return as_photographed(std::move(image), random);
}

}  // namespace millstream::detail
