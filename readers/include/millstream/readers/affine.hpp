#pragma once

#include <array>
#include <optional>

#include "millstream/readers/image_transform.hpp"
#include "millstream/readers/interpolation.hpp"

namespace millstream {

struct RotationOptions {
  Interval degrees;                                      ///< Counter-clockwise.
  Interpolation interpolation = Interpolation::nearest;  ///< Any but `area`.
  bool expand = false;                                   ///< Enlarges the image to hold all of the result.
  /// The point that stays, as x and y in pixels from the top left corner. If unset, it is the middle.
  std::optional<std::array<double, 2>> center;
  Rgb fill{};  ///< The colour of what comes into view. A grey image takes the first number.
};

struct AffineOptions {
  Interval degrees;        ///< Clockwise, as in torchvision.
  double translate_x = 0;  ///< The longest move either way, as a share of the width. Moves are whole pixels.
  double translate_y = 0;  ///< The longest move either way, as a share of the height.
  Interval scale = {1, 1};
  Interval shear_x;                                      ///< In degrees.
  Interval shear_y;                                      ///< In degrees.
  Interpolation interpolation = Interpolation::nearest;  ///< Any but `area`.
  /// The point to turn, shear and scale about, as x and y in pixels. If unset, it is the middle.
  std::optional<std::array<double, 2>> center;
  Rgb fill{};  ///< The colour of what comes into view. A grey image takes the first number.
};

/// Turns each image by a random angle, as torchvision's RandomRotation does.
///
///     digits | random_rotation({.degrees = {-15, 15}, .interpolation = Interpolation::linear})
ImageTransform random_rotation(const RotationOptions& options, ImageFields fields = {});

/// Shears, turns, scales and moves each image within its frame, as torchvision's RandomAffine does.
///
///     digits | random_affine({.degrees = {-15, 15}, .translate_x = 0.1, .scale = {0.9, 1.1}})
ImageTransform random_affine(const AffineOptions& options, ImageFields fields = {});

}  // namespace millstream
