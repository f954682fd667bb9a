#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <opencv2/core.hpp>
#include <span>
#include <vector>

#include "image/colour/gray.hpp"
#include "image/geometry/scene.hpp"
#include "image/mat.hpp"
#include "image/settings.hpp"
#include "millstream/readers/color.hpp"

// Every rounding here but that of the hue is Pillow's, on which torchvision's transforms run.
namespace millstream {
namespace detail {
namespace {

using LevelTable = std::array<std::uint8_t, 256>;
using LevelCounts = std::array<std::int64_t, 256>;

template <class Function>
LevelTable table_of(const Function& function) {
  LevelTable table{};
  for (int level = 0; level < 256; ++level) table[level] = static_cast<std::uint8_t>(function(level));
  return table;
}

template <class Function>
void map_levels(Image& image, const Function& function) {
  const LevelTable table = table_of(function);
  for (std::uint8_t& value : image.pixels) value = table[value];
}

/// Maps each channel by the table that `table_for` makes from its histogram.
void map_by_histogram(Image& image, LevelTable (*table_for)(const LevelCounts&)) {
  const std::span pixels(image.pixels);
  const std::size_t step = image.channels();
  for (std::size_t channel = 0; channel < step; ++channel) {
    LevelCounts counts{};
    for (std::size_t i = channel; i < pixels.size(); i += step) ++counts[pixels[i]];
    const LevelTable table = table_for(counts);
    for (std::size_t i = channel; i < pixels.size(); i += step) pixels[i] = table[pixels[i]];
  }
}

int outermost_level(const LevelCounts& counts, int level, int step) {
  while (counts[level] == 0) level += step;
  return level;
}

LevelTable stretching(const LevelCounts& counts) {
  const int low = outermost_level(counts, 0, 1);
  const int high = outermost_level(counts, 255, -1);
  if (low == high) return table_of([](int level) { return level; });
  const double gain = 255.0 / (high - low);
  return table_of([&](int level) { return std::clamp(level * gain - low * gain, 0.0, 255.0); });
}

LevelTable equalizing(const LevelCounts& counts) {
  LevelCounts darker{};
  std::exclusive_scan(counts.begin(), counts.end(), darker.begin(), std::int64_t{0});
  const std::int64_t step = darker[outermost_level(counts, 255, -1)] / 255;
  return table_of([&](int level) {
    return step == 0 ? level : std::min<std::int64_t>((darker[level] + step / 2) / step, 255);
  });
}

/// A factor of 0 gives `plain`, and one of 1 gives `level`.
std::uint8_t enhanced(int plain, int level, float factor) {
  const float blend = static_cast<float>(plain) + factor * static_cast<float>(level - plain);
  return std::clamp(static_cast<int>(blend), 0, 255);
}

cv::Mat gray_of(Image& image) {
  if (image.color == Color::gray) return as_mat(image);
  cv::Mat gray(image.height, image.width, CV_8U);
  convert_to_gray(as_mat(image), gray);
  return gray;
}

void scale_contrast(Image& image, float factor) {
  const auto mean = static_cast<int>(std::lround(cv::mean(gray_of(image))[0]));
  map_levels(image, [&](int level) { return enhanced(mean, level, factor); });
}

void scale_saturation(Image& image, float factor) {
  if (image.color == Color::gray) return;
  const cv::Mat gray = gray_of(image);
  std::uint8_t* value = image.pixels.data();
  for (const int plain : std::span(gray.data, gray.total())) {
    for (int channel = 0; channel < 3; ++channel, ++value) *value = enhanced(plain, *value, factor);
  }
}

/// The plain image counts a pixel five times and its eight neighbours once. The outermost pixels stay.
void scale_sharpness(Image& image, float factor) {
  const std::vector<std::uint8_t> before = image.pixels;
  const std::ptrdiff_t step = image.channels();
  const std::ptrdiff_t stride = step * image.width;
  std::vector<int> sums(stride);  // Of three rows.
  int* const column = sums.data();
  for (int y = 1; y + 1 < image.height; ++y) {
    const std::uint8_t* row = &before[y * stride];
    std::uint8_t* result = &image.pixels[y * stride];
    for (std::ptrdiff_t i = 0; i < stride; ++i) column[i] = row[i - stride] + row[i] + row[i + stride];
    for (std::ptrdiff_t i = step; i < stride - step; ++i) {
      const int plain = (column[i - step] + column[i] + column[i + step] + 4 * row[i] + 6) / 13;
      result[i] = enhanced(plain, row[i], factor);
    }
  }
}

/// The colours that share a pixel's least and greatest channel lie on a ring, 6 * chroma steps long. Walking
/// along it needs no division, and loses nothing, where Pillow's way through 8-bit HSV does.
void turn_hue(Image& image, double share) {
  if (image.color == Color::gray) return;
  std::array<int, 256> steps{};
  for (int chroma = 0; chroma < 256; ++chroma)
    steps[chroma] = static_cast<int>(std::lround((share < 0 ? share + 1 : share) * 6 * chroma));
  const std::span pixels(image.pixels);
  for (std::size_t i = 0; i < pixels.size(); i += 3) {
    const int red = pixels[i];
    const int green = pixels[i + 1];
    const int blue = pixels[i + 2];
    const int most = std::max({red, green, blue});
    const int chroma = most - std::min({red, green, blue});
    int place = 4 * chroma + red - green;
    if (most == green) place = 2 * chroma + blue - red;
    if (most == red) place = green - blue;
    place += steps[chroma];
    if (place >= 6 * chroma) place -= 6 * chroma;
    for (int channel = 0; channel < 3; ++channel) {
      // A channel is full within a sixth of the ring from its own colour, and fades over the next sixth.
      const int away = std::abs(place - 2 * channel * chroma);
      const int distance = std::min(away, 6 * chroma - away);
      pixels[i + channel] = most - std::clamp(distance - chroma, 0, chroma);
    }
  }
}

void check_amount(Adjustment adjustment, double amount) {
  using enum Adjustment;
  if (adjustment == hue) return check_setting("adjust", "the hue", amount, -0.5, 0.5);
  if (adjustment == posterize) return check_setting("adjust", "the number of bits", amount, 0, 8);
  if (adjustment == solarize || adjustment == solarize_add)
    return check_setting("adjust", "the level", amount, 0, 256);
  check_setting("adjust", "the factor", amount, 0, 1000);
}

}  // namespace
}  // namespace detail

Image adjusted(Image image, Adjustment adjustment, double amount) {
  using namespace detail;
  check_amount(adjustment, amount);
  check_image(image);
  const auto factor = static_cast<float>(amount);
  const auto whole = static_cast<int>(amount);
  switch (adjustment) {
    case Adjustment::brightness:
      map_levels(image, [&](int level) { return enhanced(0, level, factor); });
      break;
    case Adjustment::contrast:
      scale_contrast(image, factor);
      break;
    case Adjustment::saturation:
      scale_saturation(image, factor);
      break;
    case Adjustment::hue:
      turn_hue(image, amount);
      break;
    case Adjustment::sharpness:
      scale_sharpness(image, factor);
      break;
    case Adjustment::posterize:
      map_levels(image, [&](int level) { return level >> (8 - whole) << (8 - whole); });
      break;
    case Adjustment::solarize:
      map_levels(image, [&](int level) { return level < amount ? level : 255 - level; });
      break;
    case Adjustment::solarize_add:
      map_levels(image, [&](int level) { return level < 128 ? std::min(level + whole, 255) : level; });
      break;
    case Adjustment::autocontrast:
      map_by_histogram(image, stretching);
      break;
    case Adjustment::equalize:
      map_by_histogram(image, equalizing);
      break;
    case Adjustment::invert:
      map_levels(image, [](int level) { return 255 - level; });
      break;
  }
  return image;
}

ImageTransform adjust(Adjustment adjustment, double amount, std::string field) {
  detail::check_amount(adjustment, amount);
  const auto work = [adjustment, amount](detail::Scene& scene, Random&) {
    scene.image = adjusted(std::move(scene.image), adjustment, amount);
  };
  return {{"adjust", detail::version_of(adjustment, amount)}, false, {std::move(field)}, work};
}

}  // namespace millstream
