#include "millstream/readers/normalize.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>

#include "image/mat.hpp"
#include "millstream/pipeline/detail/node.hpp"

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

template <Element E>
void fill_patch(std::span<E> values, const Image& image, ImageLayout layout, const ErasedPatch& patch) {
  detail::require(patch.x >= 0 && patch.y >= 0 && patch.width <= image.width - patch.x &&
                      patch.height <= image.height - patch.y,
                  "an erased patch lies outside its image");
  const std::size_t pixel_step = layout == ImageLayout::chw ? 1 : image.channels();
  const std::size_t channel_step = layout == ImageLayout::chw ? values.size() / image.channels() : 1;
  Random noise({patch.noise_key});
  for (int c = 0; c < image.channels(); ++c) {
    const auto plain = static_cast<E>(patch.value[c]);
    for (int y = patch.y; y < patch.y + patch.height; ++y) {
      for (int x = patch.x; x < patch.x + patch.width; ++x) {
        values[c * channel_step + (y * image.width + x) * pixel_step] =
            patch.noise_key == 0 ? plain : static_cast<E>(static_cast<float>(noise.normal()));
      }
    }
  }
}

/// Writes `convert(value, channel)` for each value of the image, straight into the batch.
template <Element E, class Convert>
void add_image_column(std::string_view name, const Image& image, ImageLayout layout, Columns& out,
                      const Convert& convert, std::span<const ErasedPatch> erased = {}) {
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
    for (const ErasedPatch& patch : erased) fill_patch(values, image, layout, patch);
  };
  if (layout == ImageLayout::chw)
    return out.dense<E>(name, {image.channels(), image.height, image.width}, fill);
  out.dense<E>(name, {image.height, image.width, image.channels()}, fill);
}

/// Rounding to a half takes longer than looking the result up.
template <Element Half, class Convert>
void add_half_column(std::string_view name, const NormalizedImage& sample, Columns& out,
                     const Convert& convert) {
  std::array<std::array<Half, 256>, 3> halves;
  for (int c = 0; c < sample.image.channels(); ++c) {
    for (int value = 0; value < 256; ++value) halves[c][value] = Half(convert(value, c));
  }
  add_image_column<Half>(
      name, sample.image, sample.layout, out,
      [&halves](std::uint8_t value, int channel) { return halves[channel][value]; }, sample.erased);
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
  detail::require(dtype == DType::float32 || dtype == DType::float16 || dtype == DType::bfloat16,
                  "normalize: the type must be float32, float16 or bfloat16");
}

std::string detail::settings_of(const NormalizeOptions& options) {
  std::string settings = version_of(options.layout, options.mean.size());
  for (const float mean : options.mean) settings += ' ' + shortest(mean);
  for (const float deviation : options.deviation) settings += ' ' + shortest(deviation);
  if (options.dtype != DType::float32) add_setting(settings, to_string(options.dtype));
  return settings;
}

detail::Chain detail::with_own_cache_folder(const Chain& normalize) {
  const auto copy = std::make_shared<Node>(*normalize);
  add_setting(copy->version, "erasable");
  return copy;
}

NormalizedImage normalized(Image image, const NormalizeOptions& options) {
  options.check();
  if (std::cmp_less(image.channels(), std::max(options.mean.size(), options.deviation.size())))
    throw Error("the image is grey, but the mean or the deviation is for three channels");
  return {std::move(image), per_channel(options.mean), per_channel(options.deviation), options.layout,
          options.dtype};
}

void columns(const NormalizedImage& sample, Columns& out, std::string_view name) {
  const auto convert = [mean = sample.mean, deviation = sample.deviation](std::uint8_t value, int channel) {
    return (over_255(value) - mean[channel]) / deviation[channel];
  };
  if (sample.dtype == DType::float16) return add_half_column<Float16>(name, sample, out, convert);
  if (sample.dtype == DType::bfloat16) return add_half_column<BFloat16>(name, sample, out, convert);
  add_image_column<float>(name, sample.image, sample.layout, out, convert, sample.erased);
}

void columns(const PlanarImage& sample, Columns& out, std::string_view name) {
  add_image_column<std::uint8_t>(name, sample.image, ImageLayout::chw, out,
                                 [](std::uint8_t value, int) { return value; });
}

}  // namespace millstream
