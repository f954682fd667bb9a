#pragma once

#include <cstdint>

#include "millstream/readers/image_transform.hpp"

namespace millstream {

/// What lies beyond an image's edge. The examples put two pixels before the row 1 2 3.
enum class PaddingMode : std::uint8_t {
  constant,   ///< The fill.
  edge,       ///< 1 1
  reflect,    ///< 3 2
  symmetric,  ///< 2 1
};

/// The pixels to add on each side.
struct Padding {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;
  PaddingMode mode = PaddingMode::constant;
  Rgb fill{};  ///< A grey image takes the first number.
};

struct PaddedCropOptions {
  int width = 0;
  int height = 0;
  Padding padding;  ///< Added before the crop.
  /// Adds what a small image lacks, on both sides. Otherwise such an image is an error.
  bool pad_if_needed = false;
};

/// Enlarges each image by a border, as torchvision's Pad does.
ImageTransform pad_image(const Padding& padding, ImageFields fields = {});

/// Cuts a part of the given size from a random place of each image, as torchvision's RandomCrop does.
///
///     tiny | random_crop({.width = 32, .height = 32, .padding = {4, 4, 4, 4}})
ImageTransform random_crop(const PaddedCropOptions& options, ImageFields fields = {});

}  // namespace millstream
