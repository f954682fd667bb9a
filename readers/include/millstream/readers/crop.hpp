#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "millstream/pipeline/random.hpp"
#include "millstream/readers/detail/planned.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/image_transform.hpp"
#include "millstream/readers/interpolation.hpp"

namespace millstream {

/// The options of `center_crop`. You must set the width and the height, in pixels.
struct CenterCropOptions {
  int width = 0;
  int height = 0;
  std::uint8_t fill = 0;  ///< The value, in every channel, that pads an image smaller than the crop.

  /// Throws `std::invalid_argument` unless the size has from 1 to 2^28 pixels.
  void check() const;
};

/// The options of `random_resized_crop`. You must set the width and the height. The stage `random_crop` takes
/// `PaddedCropOptions` instead.
struct RandomCropOptions {
  int width = 0;   ///< The width of the result, in pixels.
  int height = 0;  ///< The height of the result, in pixels.
  Interpolation interpolation = Interpolation::linear;
  /// The smallest fraction of the image's area that the region covers, above 0. The fraction is drawn
  /// uniformly.
  double min_area = 0.08;
  /// The largest fraction of the image's area that the region covers, up to 1.
  double max_area = 1;
  /// The smallest ratio of the region's width to its height. The ratio's logarithm is drawn uniformly.
  double min_aspect = 3.0 / 4;
  /// The largest ratio of the region's width to its height.
  double max_aspect = 4.0 / 3;
  /// Widens a `linear` or `cubic` filter when it shrinks the region, as Pillow does, so that every pixel
  /// counts. Without it, you get OpenCV's pixels. A saved position stays valid if you change this option.
  bool antialias = true;
  /// Draws `linear` or `cubic` for each image in place of `interpolation`, as timm can.
  bool random_interpolation = false;

  /// Throws `std::invalid_argument` if the size, an area or an aspect ratio is out of range.
  void check() const;
};

/// Cuts out the middle of one image, and pads an image that is too small. The stage is `center_crop`.
Image center_cropped(Image image, const CenterCropOptions& options);

/// Stretches a random region of one image to a fixed size. The stage is `random_resized_crop`.
Image random_resized_cropped(Image image, const RandomCropOptions& options, Random& random);

namespace detail {
Plan plan(const CenterCropOptions& options, Extent stored);
Plan plan(const RandomCropOptions& options, Extent stored, Random& random);
std::string settings_of(const CenterCropOptions& options);
std::string settings_of(const RandomCropOptions& options);
}  // namespace detail

/// A stage that cuts out the middle of each image, and pads an image that is too small. A sample is an
/// `Image`, an `Example` whose input is one, or a `Record` with the image in `field`.
///
///     images | resize({.shorter_side = 256}) | center_crop({.width = 224, .height = 224})
inline auto center_crop(CenterCropOptions options, std::string field = detail::image_field) {
  options.check();
  return [options, field = std::move(field)]<class T>(const Reader<T>& reader) {
    static_assert(
        detail::holds<T, Image>,
        "center_crop: it needs decoded images, so put it after decode_image and before normalize or batch");
    return detail::add_planned(reader, field,
                               {.name = "center_crop", .version = detail::settings_of(options)},
                               [options](detail::Extent stored) { return detail::plan(options, stored); });
  };
}

/// A stage that stretches a random region of each image to a fixed size. A sample is an `Image`, an `Example`
/// whose input is one, or a `Record` with the image in `field`.
///
/// As in torchvision's RandomResizedCrop, the region is the first of ten draws that fits, or else the largest
/// central region with an allowed aspect ratio. Put this stage directly after `decode_image`, so that only
/// that region of a JPEG is decoded.
///
///     photos | decode_image() | random_resized_crop({.width = 224, .height = 224})
inline auto random_resized_crop(RandomCropOptions options, std::string field = detail::image_field) {
  options.check();
  return [options, field = std::move(field)]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, Image>,
                  "random_resized_crop: it needs decoded images, so put it after decode_image and before "
                  "normalize or batch");
    return detail::add_planned<Random>(
        reader, field, {.name = "random_resized_crop", .version = detail::settings_of(options)},
        [options](detail::Extent stored, Random& random) { return detail::plan(options, stored, random); },
        detail::settings_with_other_antialias(options, detail::settings_of));
  };
}

/// A stage that cuts out the middle of each `Record`'s image, and crops the masks and boxes that `fields`
/// names to match. With this overload, `decode_image` decodes the whole image.
ImageTransform center_crop(const CenterCropOptions& options, ImageFields fields);

/// A stage that stretches a random region of each `Record`'s image to a fixed size, and moves the masks and
/// boxes that `fields` names to match. With this overload, `decode_image` decodes the whole image.
ImageTransform random_resized_crop(const RandomCropOptions& options, ImageFields fields);

}  // namespace millstream
