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
  DType dtype = DType::float32;  ///< Or float16 or bfloat16, to which the float32 value is rounded.

  void check() const;
};

/// A rectangle of a NormalizedImage that `random_erasing` has covered.
struct ErasedPatch {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
  std::array<float, 3> value{};
  /// Unless it is 0, the patch holds standard normal numbers that are drawn from this key.
  std::uint64_t noise_key = 0;
};

inline auto fields(ErasedPatch& patch) {
  return std::tie(patch.x, patch.y, patch.width, patch.height, patch.value, patch.noise_key);
}

/// An image that a batch holds as the floating-point column "image". Until then it keeps its bytes, which
/// take less room.
struct NormalizedImage {
  Image image;
  std::array<float, 3> mean{};
  std::array<float, 3> deviation{1, 1, 1};
  ImageLayout layout = ImageLayout::hwc;
  DType dtype = DType::float32;
  std::vector<ErasedPatch> erased;
};

/// An image that a batch holds as the uint8 column "image", [rows, channels, height, width].
struct PlanarImage {
  Image image;
};

void columns(const NormalizedImage& sample, Columns& out, std::string_view name = "image");
void columns(const PlanarImage& sample, Columns& out, std::string_view name = "image");

inline auto fields(NormalizedImage& sample) {
  return std::tie(sample.image, sample.mean, sample.deviation, sample.layout, sample.dtype, sample.erased);
}
inline auto fields(PlanarImage& sample) { return std::tie(sample.image); }

/// Throws an Error if the image is grey and the options are for three channels.
NormalizedImage normalized(Image image, const NormalizeOptions& options);

namespace detail {
std::string settings_of(const NormalizeOptions& options);
/// Keeps disk caches apart from those of release 0.1, whose samples have fewer members. Positions stay.
Chain with_own_cache_folder(const Chain& normalize);
/// `normalize`, which follows `input`, with the offer of its rows if those of `input` are a table of grey
/// images.
Chain offering_normalized_rows(const Chain& normalize, const Chain& input, const NormalizeOptions& options,
                               const std::string& field);
}  // namespace detail

/// Turns Image into NormalizedImage, alone, as the input of an Example or as a field of a Record.
///
///     images | normalize({.mean = {0.5}, .deviation = {0.25}, .layout = ImageLayout::chw}) | batch(64)
inline auto normalize(NormalizeOptions options = {}, std::string field = detail::image_field) {
  options.check();
  return [options = std::move(options), field = std::move(field)]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, Image>,
                  "normalize: the samples must be Image, Example<Image, Label> or Record");
    const auto results =
        detail::map_part<Image>(reader, field, {.name = "normalize", .version = detail::settings_of(options)},
                                [options](Image&& image) { return normalized(std::move(image), options); });
    return decltype(results)(detail::offering_normalized_rows(detail::with_own_cache_folder(node_of(results)),
                                                              node_of(reader), options, field));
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
