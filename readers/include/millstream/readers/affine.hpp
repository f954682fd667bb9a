#pragma once

#include <array>
#include <optional>

#include "millstream/readers/image_transform.hpp"
#include "millstream/readers/interpolation.hpp"

namespace millstream {

/// The options of `random_rotation`.
struct RotationOptions {
  Interval degrees;                                      ///< The range of the angle, counter-clockwise.
  Interpolation interpolation = Interpolation::nearest;  ///< `nearest`, `linear` or `cubic`.
  /// Enlarges the image so that none of it is cut off. This cannot be combined with `center`.
  bool expand = false;
  /// The point to turn about, as x and y in pixels from the top left corner. The default is the middle.
  std::optional<std::array<double, 2>> center;
  Rgb fill{};  ///< The colour of the area that the image uncovers. A grey image takes the first number.
};

/// The options of `random_affine`, whose defaults change nothing.
struct AffineOptions {
  Interval degrees;  ///< The range of the angle, which is clockwise, as in torchvision's RandomAffine.
  /// The longest move to the left or right, as a fraction of the width. Moves are whole pixels.
  double translate_x = 0;
  /// The longest move up or down, as a fraction of the height. Moves are whole pixels.
  double translate_y = 0;
  Interval scale = {1, 1};  ///< The range of the zoom factor, within 0.001 to 1,000.
  Interval shear_x;         ///< The range of the horizontal shear, within -89 to 89 degrees.
  Interval shear_y;         ///< The range of the vertical shear, within -89 to 89 degrees.
  /// The filter, which is `nearest`, `linear` or `cubic`.
  Interpolation interpolation = Interpolation::nearest;
  /// The point to turn, shear and scale about, as x and y in pixels from the top left corner. The default is
  /// the middle.
  std::optional<std::array<double, 2>> center;
  Rgb fill{};  ///< The colour of the area that the image uncovers. A grey image takes the first number.
};

/// A stage that turns each image by a random angle, as torchvision's RandomRotation does. In a `Record`, the
/// masks and boxes that `fields` names turn with the image.
///
///     digits | random_rotation({.degrees = {-15, 15}, .interpolation = Interpolation::linear})
ImageTransform random_rotation(const RotationOptions& options, ImageFields fields = {});

/// A stage that shears, turns, scales and moves each image within its frame, as torchvision's RandomAffine
/// does. In a `Record`, the masks and boxes that `fields` names move with the image.
///
///     digits | random_affine({.degrees = {-15, 15}, .translate_x = 0.1, .scale = {0.9, 1.1}})
ImageTransform random_affine(const AffineOptions& options, ImageFields fields = {});

}  // namespace millstream
