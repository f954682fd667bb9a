#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "millstream/readers/detail/map_part.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/image.hpp"

namespace millstream {

/// The order of an image's axes in a batch: height, width and channel.
enum class ImageLayout : std::uint8_t { hwc, chw };

/// A value becomes (value / 255 - mean) / deviation. Give one number for all channels, or three.
struct NormalizeOptions {
  std::vector<float> mean = {0};
  std::vector<float> deviation = {1};
  ImageLayout layout = ImageLayout::hwc;

  void check() const;
};

/// An image that a batch holds as the float32 column "image". Until then it keeps its bytes, at a quarter of
/// the size.
struct NormalizedImage {
  Image image;
  std::array<float, 3> mean{};
  std::array<float, 3> deviation{1, 1, 1};
  ImageLayout layout = ImageLayout::hwc;
};

/// An image that a batch holds as the uint8 column "image", [rows, channels, height, width].
struct PlanarImage {
  Image image;
};

void columns(const NormalizedImage& sample, Columns& out, std::string_view name = "image");
void columns(const PlanarImage& sample, Columns& out, std::string_view name = "image");

inline auto fields(NormalizedImage& sample) {
  return std::tie(sample.image, sample.mean, sample.deviation, sample.layout);
}
inline auto fields(PlanarImage& sample) { return std::tie(sample.image); }

/// Throws an Error if the image is grey and the options are for three channels.
NormalizedImage normalized(Image image, const NormalizeOptions& options);

namespace detail {
std::string settings_of(const NormalizeOptions& options);
}

/// Turns Image into NormalizedImage, alone, as the input of an Example or as a field of a Record.
///
///     images | normalize({.mean = {0.5}, .deviation = {0.25}, .layout = ImageLayout::chw}) | batch(64)
inline auto normalize(NormalizeOptions options = {}, std::string field = detail::image_field) {
  options.check();
  return [options = std::move(options), field = std::move(field)]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, Image>,
                  "normalize: the samples must be Image, Example<Image, Label> or Record");
    return detail::map_part<Image>(
        reader, field, {.name = "normalize", .version = detail::settings_of(options)},
        [options](Image&& image) { return normalized(std::move(image), options); });
  };
}

/// Turns Image into PlanarImage, for a model that wants CHW and converts to float on its device.
inline auto channels_first(std::string field = detail::image_field) {
  return [field = std::move(field)]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, Image>,
                  "channels_first: the samples must be Image, Example<Image, Label> or Record");
    return detail::map_part<Image>(reader, field, {.name = "channels_first", .version = detail::version_of()},
                                   [](Image&& image) { return PlanarImage{std::move(image)}; });
  };
}

}  // namespace millstream
