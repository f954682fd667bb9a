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

struct CenterCropOptions {
  int width = 0;
  int height = 0;
  std::uint8_t fill = 0;  ///< Pads an image that is smaller than the crop.

  void check() const;
};

struct RandomCropOptions {
  int width = 0;
  int height = 0;
  Interpolation interpolation = Interpolation::linear;
  /// The region's share of the image is uniform between these.
  double min_area = 0.08;
  double max_area = 1;
  /// The logarithm of its width over its height is uniform between theirs.
  double min_aspect = 3.0 / 4;
  double max_aspect = 4.0 / 3;
  bool antialias = true;  ///< As in ResizeOptions.
  /// Draws `linear` or `cubic` for each image in place of `interpolation`, as timm can.
  bool random_interpolation = false;

  void check() const;
};

Image center_cropped(Image image, const CenterCropOptions& options);
Image random_resized_cropped(Image image, const RandomCropOptions& options, Random& random);

namespace detail {
Plan plan(const CenterCropOptions& options, Extent stored);
Plan plan(const RandomCropOptions& options, Extent stored, Random& random);
std::string settings_of(const CenterCropOptions& options);
std::string settings_of(const RandomCropOptions& options);
}  // namespace detail

/// Cuts out the middle of each Image, alone, as the input of an Example or as a field of a Record.
///
///     images | resize({.shorter_side = 256}) | center_crop({.width = 224, .height = 224})
inline auto center_crop(CenterCropOptions options, std::string field = detail::image_field) {
  options.check();
  return [options, field = std::move(field)]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, Image>,
                  "center_crop: the samples must be Image, Example<Image, Label> or Record");
    return detail::add_planned(reader, field,
                               {.name = "center_crop", .version = detail::settings_of(options)},
                               [options](detail::Extent stored) { return detail::plan(options, stored); });
  };
}

/// Stretches a random region of each Image to one size. As in torchvision, the region is the first of ten
/// draws that fits, or else the largest central one with an allowed aspect.
///
///     photos | decode_image() | random_resized_crop({.width = 224, .height = 224})
inline auto random_resized_crop(RandomCropOptions options, std::string field = detail::image_field) {
  options.check();
  return [options, field = std::move(field)]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, Image>,
                  "random_resized_crop: the samples must be Image, Example<Image, Label> or Record");
    return detail::add_planned<Random>(
        reader, field, {.name = "random_resized_crop", .version = detail::settings_of(options)},
        [options](detail::Extent stored, Random& random) { return detail::plan(options, stored, random); },
        detail::settings_with_other_antialias(options, detail::settings_of));
  };
}

/// Cuts out the middle of a record's image, and moves its masks and boxes with it.
ImageTransform center_crop(const CenterCropOptions& options, ImageFields fields);

/// Stretches a random region of a record's image to one size, and moves its masks and boxes with it.
ImageTransform random_resized_crop(const RandomCropOptions& options, ImageFields fields);

}  // namespace millstream
