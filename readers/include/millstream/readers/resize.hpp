#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "millstream/readers/detail/planned.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/image_transform.hpp"
#include "millstream/readers/interpolation.hpp"

namespace millstream {

/// How `resize` fits an image into a size with a different aspect ratio.
enum class Fit : std::uint8_t {
  stretch,  ///< Scales the width and the height independently.
  center,   ///< Keeps the aspect ratio, and pads equally on both sides.
  start,    ///< Keeps the aspect ratio, and pads to the right or below, as suits a line of text.
};

/// The options of `resize`. Set either `width` and `height`, or `shorter_side`.
struct ResizeOptions {
  int width = 0;   ///< The width of the result, in pixels.
  int height = 0;  ///< The height of the result, in pixels.
  Interpolation interpolation = Interpolation::linear;
  /// The length of the result's shorter side, in place of `width`, `height` and `fit`. The aspect ratio is
  /// kept, and the longer side is rounded down, so the results differ in size.
  int shorter_side = 0;
  Fit fit = Fit::stretch;
  std::uint8_t fill = 0;  ///< The value, in every channel, of the padding that `fit` adds.
  /// Widens a `linear` or `cubic` filter when it shrinks the image, as Pillow does, so that every pixel
  /// counts. Without it, you get OpenCV's pixels, which is faster for `linear`. A saved position stays valid
  /// if you change this option.
  bool antialias = true;
  /// A limit on the longer side, for use with `shorter_side`. An image that would exceed it is made smaller.
  /// 0 means no limit.
  int max_side = 0;

  /// Throws `std::invalid_argument` unless the options give exactly one size, of 1 to 2^28 pixels.
  void check() const;
};

/// Scales one image. The stage is `resize`.
Image resized(Image image, const ResizeOptions& options);

namespace detail {
Plan plan(const ResizeOptions& options, Extent stored);
std::string settings_of(const ResizeOptions& options);

template <class T>
Reader<T> add_resize(const Reader<T>& images, const std::string& field, const ResizeOptions& options) {
  return add_planned(
      images, field, {.name = "resize", .version = settings_of(options)},
      [options](Extent stored) { return plan(options, stored); },
      settings_with_other_antialias(options, settings_of));
}
extern template Reader<Example<Image, std::string>> add_resize(const Reader<Example<Image, std::string>>&,
                                                               const std::string&, const ResizeOptions&);

}  // namespace detail

/// A stage that scales each image. A sample is an `Image`, an `Example` whose input is one, or a `Record`
/// with the image in `field`. Put this stage directly after `decode_image`, so that a large JPEG is decoded
/// at a reduced scale.
///
///     images | resize({.width = 173, .height = 46, .fit = Fit::start, .fill = 255})
inline auto resize(ResizeOptions options, std::string field = detail::image_field) {
  options.check();
  return [options, field = std::move(field)]<class T>(const Reader<T>& reader) {
    static_assert(
        detail::holds<T, Image>,
        "resize: it needs decoded images, so put it after decode_image and before normalize or batch");
    return detail::add_resize(reader, field, options);
  };
}

/// A stage that scales each `Record`'s image, together with the masks and boxes that `fields` names. With
/// this overload, `decode_image` decodes the image at its full size.
ImageTransform resize(const ResizeOptions& options, ImageFields fields);

}  // namespace millstream
