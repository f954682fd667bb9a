#pragma once

#include <cstdint>

#include "millstream/readers/image_transform.hpp"

namespace millstream {

/// What fills the border that is added around an image.
enum class PaddingMode : std::uint8_t {
  constant,   ///< The colour `Padding::fill`.
  edge,       ///< Repeats the outermost pixel, so two pixels before the row 1 2 3 are 1 1.
  reflect,    ///< Mirrors about the outermost pixel, so two pixels before the row 1 2 3 are 3 2.
  symmetric,  ///< Mirrors about the edge, so two pixels before the row 1 2 3 are 2 1.
};

/// The border to add around an image, in pixels on each side. No side may be negative.
struct Padding {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;
  PaddingMode mode = PaddingMode::constant;
  Rgb fill{};  ///< The colour of a `constant` border. A grey image takes the first number.
};

/// The options of `random_crop`. You must set the width and the height, in pixels.
struct PaddedCropOptions {
  int width = 0;
  int height = 0;
  Padding padding;  ///< A border that is added before the crop.
  /// Pads an image that is smaller than the crop by what it lacks, on both sides. Otherwise such an image is
  /// a bad sample.
  bool pad_if_needed = false;
};

/// A stage that adds a border to each image, as torchvision's Pad does. In a `Record`, the masks and boxes
/// that `fields` names are padded and moved to match.
ImageTransform pad_image(const Padding& padding, ImageFields fields = {});

/// A stage that cuts a region of a fixed size from a random place in each image, as torchvision's RandomCrop
/// does. In a `Record`, the masks and boxes that `fields` names are cropped to match.
///
///     tiny | random_crop({.width = 32, .height = 32, .padding = {4, 4, 4, 4}})
ImageTransform random_crop(const PaddedCropOptions& options, ImageFields fields = {});

}  // namespace millstream
