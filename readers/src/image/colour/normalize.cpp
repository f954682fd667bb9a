#include "millstream/readers/normalize.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "image/mat.hpp"

namespace millstream {
namespace {

std::array<float, 3> per_channel(const std::vector<float>& values) {
  return {values.front(), values[values.size() / 2], values.back()};
}

/// Exactly value / 255, with no slow division. The first product has 24 bits, and needs no rounding.
float over_255(std::uint8_t value) {
  const auto level = static_cast<float>(value);
  return level * 0x1.0101p-8F + level * (0x1p-24F / 255);
}

/// Writes `convert(value, channel)` for each value of the image, straight into the batch.
template <Element E, class Convert>
void add_image_column(std::string_view name, const Image& image, ImageLayout layout, Columns& out,
                      const Convert& convert) {
  detail::check_image(image);
  const std::span<const std::uint8_t> pixels = image.pixels;
  const auto fill = [&](std::span<E> values) {
    const std::size_t area = pixels.size() / image.channels();
    if (image.color == Color::gray) {
      for (std::size_t i = 0; i < area; ++i) values[i] = convert(pixels[i], 0);
    } else if (layout == ImageLayout::chw) {
      for (int c = 0; c < 3; ++c) {
        for (std::size_t i = 0; i < area; ++i) values[c * area + i] = convert(pixels[3 * i + c], c);
      }
    } else {
      for (std::size_t i = 0; i < area; ++i) {
        for (int c = 0; c < 3; ++c) values[3 * i + c] = convert(pixels[3 * i + c], c);
      }
    }
  };
  if (layout == ImageLayout::chw)
    return out.dense<E>(name, {image.channels(), image.height, image.width}, fill);
  out.dense<E>(name, {image.height, image.width, image.channels()}, fill);
}

}  // namespace

void NormalizeOptions::check() const {
  for (const auto* values : {&mean, &deviation}) {
    detail::require(values->size() == 1 || values->size() == 3,
                    "normalize: the mean and the deviation each take one number or three");
  }
  detail::require(std::ranges::all_of(mean, [](float x) { return x >= 0 && x <= 1; }),
                  "normalize: a mean must lie between 0 and 1, since values are divided by 255 first");
  detail::require(std::ranges::all_of(deviation, [](float x) { return x > 0 && std::isfinite(x); }),
                  "normalize: a deviation must lie above 0");
}

std::string detail::settings_of(const NormalizeOptions& options) {
  std::string settings = version_of(options.layout, options.mean.size());
  for (const float mean : options.mean) settings += ' ' + shortest(mean);
  for (const float deviation : options.deviation) settings += ' ' + shortest(deviation);
  return settings;
}

NormalizedImage normalized(Image image, const NormalizeOptions& options) {
  options.check();
  if (std::cmp_less(image.channels(), std::max(options.mean.size(), options.deviation.size())))
    throw Error("the image is grey, but the mean or the deviation is for three channels");
  return {std::move(image), per_channel(options.mean), per_channel(options.deviation), options.layout};
}

void columns(const NormalizedImage& sample, Columns& out, std::string_view name) {
  add_image_column<float>(
      name, sample.image, sample.layout, out,
      [mean = sample.mean, deviation = sample.deviation](std::uint8_t value, int channel) {
        return (over_255(value) - mean[channel]) / deviation[channel];
      });
}

void columns(const PlanarImage& sample, Columns& out, std::string_view name) {
  add_image_column<std::uint8_t>(name, sample.image, ImageLayout::chw, out,
                                 [](std::uint8_t value, int) { return value; });
}

}  // namespace millstream
