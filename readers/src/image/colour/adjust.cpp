#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>
#include <span>
#include <vector>

#include "image/colour/gray.hpp"
#include "image/geometry/scene.hpp"
#include "image/mat.hpp"
#include "image/settings.hpp"
#include "image/simd.hpp"
#include "millstream/readers/color.hpp"

// Every rounding here but that of the hue is Pillow's, on which torchvision's transforms run.
namespace millstream {
namespace detail {
namespace {

using LevelTable = std::array<std::uint8_t, 256>;
using LevelCounts = std::array<int, 256>;

template <class Function>
LevelTable table_of(const Function& function) {
  LevelTable table{};
  for (int level = 0; level < 256; ++level) table[level] = static_cast<std::uint8_t>(function(level));
  return table;
}

/// The function must be simple enough for the compiler to vectorise, or a table would be faster.
template <class Function>
void map_levels(Image& image, Function function) {
  for (std::uint8_t& value : std::span(image.pixels)) value = function(value);
}

/// A grey image is taken in threes like any other, so its one table must stand three times.
void look_up_levels(Image& image, const std::array<LevelTable, 3>& tables) {
  const std::span pixels(image.pixels);
  std::size_t i = 0;
  for (; i + 3 <= pixels.size(); i += 3) {
    const std::array levels{tables[0][pixels[i]], tables[1][pixels[i + 1]], tables[2][pixels[i + 2]]};
    for (std::size_t c = 0; c < 3; ++c) pixels[i + c] = levels[c];
  }
  for (; i < pixels.size(); ++i) pixels[i] = tables[0][pixels[i]];
}

LevelTable stretching(int low, int high) {
  if (low == high) return table_of([](int level) { return level; });
  const double gain = 255.0 / (high - low);
  return table_of([&](int level) { return std::clamp(level * gain - low * gain, 0.0, 255.0); });
}

void stretch_levels(Image& image) {
  // A block is whole vectors and whole pixels, so each of its places belongs to one channel.
  constexpr std::size_t block = 96;
  std::array<std::uint8_t, block> lows{};
  std::array<std::uint8_t, block> highs{};
  lows.fill(255);
  const auto take_in = [&](const std::uint8_t* levels, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint8_t level = levels[i];
      const std::uint8_t low = lows[i];
      const std::uint8_t high = highs[i];
      lows[i] = std::min(low, level);
      highs[i] = std::max(high, level);
    }
  };
  std::span<const std::uint8_t> rest(image.pixels);
  for (; rest.size() > block; rest = rest.subspan(block)) take_in(rest.data(), block);
  take_in(rest.data(), rest.size());

  const std::size_t step = image.channels();
  for (std::size_t i = block - 1; i >= step; --i) {
    lows[i - step] = std::min(lows[i - step], lows[i]);
    highs[i - step] = std::max(highs[i - step], highs[i]);
  }
  std::array<LevelTable, 3> tables{};
  for (std::size_t c = 0; c < 3; ++c) tables[c] = stretching(lows[c % step], highs[c % step]);
  look_up_levels(image, tables);
}

LevelTable equalizing(const LevelCounts& counts) {
  LevelCounts darker{};
  std::exclusive_scan(counts.begin(), counts.end(), darker.begin(), 0);
  int brightest = 255;
  while (counts[brightest] == 0) --brightest;
  const int step = darker[brightest] / 255;
  return table_of(
      [&](int level) { return step == 0 ? level : std::min((darker[level] + step / 2) / step, 255); });
}

void equalize_levels(Image& image) {
  // Neighbours often have the same level. With counts of their own, they need not wait for each other.
  constexpr std::size_t apart = 6;
  std::array<LevelCounts, apart> counts{};
  const std::span pixels(image.pixels);
  std::size_t i = 0;
  for (; i + apart <= pixels.size(); i += apart) {
    for (std::size_t k = 0; k < apart; ++k) ++counts[k][pixels[i + k]];
  }
  for (; i < pixels.size(); ++i) ++counts[i % apart][pixels[i]];

  const std::size_t step = image.channels();
  for (std::size_t k = step; k < apart; ++k)
    std::ranges::transform(counts[k % step], counts[k], counts[k % step].begin(), std::plus());
  std::array<LevelTable, 3> tables{};
  for (std::size_t c = 0; c < 3; ++c) tables[c] = equalizing(counts[c % step]);
  look_up_levels(image, tables);
}

/// Replaces each `Size` bytes by what `change(bytes, their offset)` leaves in them. The last are padded.
template <std::size_t Size, class Change>
void in_blocks(std::span<std::uint8_t> values, const Change& change) {
  std::size_t at = 0;
  for (; at + Size <= values.size(); at += Size) change(&values[at], at);
  if (at == values.size()) return;
  std::array<std::uint8_t, Size> last{};
  std::ranges::copy(values.subspan(at), last.begin());
  change(last.data(), at);
  std::copy_n(last.begin(), values.size() - at, &values[at]);
}

/// A factor of 0 gives the levels of `plain_at(offset)`, and one of 1 leaves the image as it is.
template <class Plain>
void enhance(Image& image, float factor, const Plain& plain_at) {
  in_blocks<sizeof(simd::Bytes)>(image.pixels, [&, factor](std::uint8_t* values, std::size_t at) {
    const auto levels = simd::load<simd::Bytes>(values);
    const simd::Bytes plains = plain_at(at);
    const auto blend = [&](int part) {
      const simd::Floats plain = simd::as_floats(simd::quarter(plains, part));
      return simd::truncated(plain + factor * (simd::as_floats(simd::quarter(levels, part)) - plain));
    };
    simd::store(values, simd::narrowed(blend(0), blend(1), blend(2), blend(3)));
  });
}

void enhance_from_level(Image& image, float factor, std::uint8_t level) {
  enhance(image, factor, [level](std::size_t) { return simd::Bytes{} + level; });
}

/// `draw` paints the plain image over a copy of the image.
template <class Draw>
void enhance_from_image(Image& image, float factor, const Draw& draw) {
  std::vector<std::uint8_t> plain(image.bytes() + sizeof(simd::Bytes));
  std::ranges::copy(image.pixels, plain.begin());
  draw(cv::Mat(image.height, image.width, CV_8UC(image.channels()), plain.data()));
  enhance(image, factor,
          [levels = plain.data()](std::size_t at) { return simd::load<simd::Bytes>(levels + at); });
}

cv::Mat gray_of(Image& image) {
  if (image.color == Color::gray) return as_mat(image);
  cv::Mat gray(image.height, image.width, CV_8U);
  convert_to_gray(as_mat(image), gray);
  return gray;
}

void scale_saturation(Image& image, float factor) {
  if (image.color == Color::gray) return;
  enhance_from_image(image, factor,
                     [&](const cv::Mat& plain) { cv::cvtColor(gray_of(image), plain, cv::COLOR_GRAY2RGB); });
}

/// The plain image counts a pixel five times and its eight neighbours once. The outermost pixels stay.
void scale_sharpness(Image& image, float factor) {
  enhance_from_image(image, factor, [&](cv::Mat plain) {
    const std::ptrdiff_t step = image.channels();
    const std::ptrdiff_t stride = step * image.width;
    std::vector<std::uint16_t> sums(stride);  // Of three rows.
    std::uint16_t* const column = sums.data();
    for (int y = 1; y + 1 < image.height; ++y) {
      const std::uint8_t* const row = &image.pixels[y * stride];
      std::uint8_t* const result = plain.ptr(y);
      for (std::ptrdiff_t i = 0; i < stride; ++i) column[i] = row[i - stride] + row[i] + row[i + stride];
      for (std::ptrdiff_t i = step; i < stride - step; ++i) {
        const std::uint16_t sum = column[i - step] + column[i] + column[i + step] + 4 * row[i] + 6;
        result[i] = sum / 13;
      }
    }
  });
}

/// The colours that share a pixel's least and greatest channel lie on a ring, 6 * chroma steps long. Walking
/// along it needs no division, and loses nothing, where Pillow's way through 8-bit HSV does.
void turn_hue(Image& image, double share) {
  if (image.color == Color::gray) return;
  using simd::Ints;
  using Doubles = double __attribute__((vector_size(simd::lanes * sizeof(double))));
  const double half_steps = (share < 0 ? share + 1 : share) * 12;
  in_blocks<3 * simd::lanes>(image.pixels, [half_steps](std::uint8_t* values, std::size_t) {
    simd::Pixels pixels = simd::load_pixels(values);
    const Ints red = pixels[0];
    const Ints green = pixels[1];
    const Ints blue = pixels[2];
    const Ints most = simd::most(simd::most(red, green), blue);
    const Ints chroma = most - simd::least(simd::least(red, green), blue);
    const Ints ring = 6 * chroma;
    Ints place = most == green ? 2 * chroma + blue - red : 4 * chroma + red - green;
    place = most == red ? green - blue : place;
    place += (__builtin_convertvector(half_steps * __builtin_convertvector(chroma, Doubles), Ints) + 1) >> 1;
    place = place >= ring ? place - ring : place;
    for (Ints& channel : pixels) {
      // A channel is full within a sixth of the ring from its own colour, and fades over the next sixth.
      const Ints away = simd::most(place, -place);
      const Ints distance = simd::least(away, ring - away);
      channel = most - simd::least(simd::most(distance - chroma, Ints{}), chroma);
      place -= 2 * chroma;
    }
    simd::store_pixels(values, pixels);
  });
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
      enhance_from_level(image, factor, 0);
      break;
    case Adjustment::contrast:
      enhance_from_level(image, factor, std::lround(cv::mean(gray_of(image))[0]));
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
      map_levels(image, [kept = 0xFF00 >> whole](int level) { return level & kept; });
      break;
    case Adjustment::solarize:
      map_levels(image, [first = static_cast<std::int16_t>(std::ceil(amount))](int level) {
        return level < first ? level : 255 - level;
      });
      break;
    case Adjustment::solarize_add:
      map_levels(image, [added = static_cast<std::uint8_t>(std::min(whole, 255))](std::uint8_t level) {
        return level < 128 ? level + std::min<std::uint8_t>(added, 255 - level) : level;
      });
      break;
    case Adjustment::autocontrast:
      stretch_levels(image);
      break;
    case Adjustment::equalize:
      equalize_levels(image);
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
