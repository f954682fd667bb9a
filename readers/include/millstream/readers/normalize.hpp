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

/// The order of an image's axes in a batch: `hwc` is height, width and channel, and `chw` puts the channel
/// first, as PyTorch does.
enum class ImageLayout : std::uint8_t { hwc, chw };

/// The options of `normalize`, which turns each value into `(value / 255 - mean) / deviation`.
struct NormalizeOptions {
  std::vector<float> mean = {0};       ///< From 0 to 1: one mean for all channels, or three.
  std::vector<float> deviation = {1};  ///< Above 0: one standard deviation for all channels, or three.
  ImageLayout layout = ImageLayout::hwc;
  /// The type of the column: float32, or float16 or bfloat16, to which the float32 value is rounded.
  DType dtype = DType::float32;

  /// Throws `std::invalid_argument` if an option is out of range.
  void check() const;
};

/// A rectangle of a `NormalizedImage` that `random_erasing` has covered, in pixels from the top left corner.
struct ErasedPatch {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
  std::array<float, 3> value{};  ///< The normalised value of each channel, if `noise_key` is 0.
  /// The seed of the standard normal numbers that fill the patch, or 0 to fill it with `value`.
  std::uint64_t noise_key = 0;
};

/// Lists the members of an `ErasedPatch`, so that a disk cache can store it.
inline auto fields(ErasedPatch& patch) {
  return std::tie(patch.x, patch.y, patch.width, patch.height, patch.value, patch.noise_key);
}

/// An image with the normalisation that is still to be applied to it, as `normalize` gives it. The
/// floating-point values are computed straight into the batch, so queues and caches hold only a byte for each
/// value.
struct NormalizedImage {
  Image image;                              ///< The pixels before normalisation.
  std::array<float, 3> mean{};              ///< Subtracted from each channel, after the division by 255.
  std::array<float, 3> deviation{1, 1, 1};  ///< Divides each channel, after the mean is subtracted.
  ImageLayout layout = ImageLayout::hwc;
  DType dtype = DType::float32;     ///< The type of the batch's column.
  std::vector<ErasedPatch> erased;  ///< The rectangles that are covered after normalisation.
};

/// An image that becomes a uint8 column of [rows, channels, height, width], as `channels_first` gives it.
struct PlanarImage {
  Image image;  ///< The pixels, which stay interleaved until they are copied into the batch.
};

/// Normalises an image into a batch, as a floating-point column in the sample's layout and type.
void columns(const NormalizedImage& sample, Columns& out, std::string_view name = "image");

/// Adds an image to a batch as a uint8 column of [rows, channels, height, width].
void columns(const PlanarImage& sample, Columns& out, std::string_view name = "image");

/// Lists the members of a `NormalizedImage`, so that the memory limit can count it and a disk cache can store
/// it.
inline auto fields(NormalizedImage& sample) {
  return std::tie(sample.image, sample.mean, sample.deviation, sample.layout, sample.dtype, sample.erased);
}

/// Lists the members of a `PlanarImage`, so that the memory limit can count it and a disk cache can store it.
inline auto fields(PlanarImage& sample) { return std::tie(sample.image); }

/// Attaches a normalisation to one image. Throws an `Error` if the image is grey and the options are for
/// three channels. The stage is `normalize`.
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

/// A stage that makes each image a floating-point column of `(value / 255 - mean) / deviation`, as
/// torchvision's ToTensor and Normalize do. A sample is an `Image`, an `Example` whose input is one, or a
/// `Record` with the image in `field`. The image becomes a `NormalizedImage`, which no other image stage
/// takes except `random_erasing`.
///
///     images | normalize({.mean = {0.5}, .deviation = {0.25}, .layout = ImageLayout::chw}) | batch(64)
inline auto normalize(NormalizeOptions options = {}, std::string field = detail::image_field) {
  options.check();
  return [options = std::move(options), field = std::move(field)]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, Image>,
                  "normalize: it needs decoded images, so put it after decode_image and before batch");
    const auto results =
        detail::map_part<Image>(reader, field, {.name = "normalize", .version = detail::settings_of(options)},
                                [options](Image&& image) { return normalized(std::move(image), options); });
    return decltype(results)(detail::offering_normalized_rows(detail::with_own_cache_folder(node_of(results)),
                                                              node_of(reader), options, field));
  };
}

/// A stage that makes each image a uint8 column of [rows, channels, height, width], for a model that converts
/// to floating point on its own device. A sample is an `Image`, an `Example` whose input is one, or a
/// `Record` with the image in `field`. The image becomes a `PlanarImage`.
inline auto channels_first(std::string field = detail::image_field) {
  return [field = std::move(field)]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, Image>,
                  "channels_first: it needs decoded images, so put it after decode_image and before batch");
    return detail::map_part<Image>(reader, field, {.name = "channels_first", .version = detail::version_of()},
                                   [](Image&& image) { return PlanarImage{std::move(image)}; });
  };
}

}  // namespace millstream
