#pragma once

#include <optional>

#include "millstream/readers/image_transform.hpp"
#include "millstream/readers/interpolation.hpp"

namespace millstream {

/// The options of `trivial_augment`.
struct TrivialAugmentOptions {
  int magnitude_bins = 31;  ///< The number of strengths, at least 2, evenly spaced from none to the greatest.
  /// The filter of the geometric operations, which is `nearest`, `linear` or `cubic`.
  Interpolation interpolation = Interpolation::nearest;
  Rgb fill{};  ///< The colour of the area that a moved image uncovers. A grey image takes the first number.
};

/// The options of `rand_augment`.
struct RandAugmentOptions {
  int operations = 2;       ///< The number of operations that are drawn for each image, up to 1,000.
  int magnitude = 9;        ///< The strength of every operation, from 0 to `magnitude_bins` - 1.
  int magnitude_bins = 31;  ///< The number of strengths, at least 2, evenly spaced from none to the greatest.
  /// The filter of the geometric operations, which is `nearest`, `linear` or `cubic`.
  Interpolation interpolation = Interpolation::nearest;
  Rgb fill{};  ///< The colour of the area that a moved image uncovers. A grey image takes the first number.
};

/// The options of `timm_rand_augment`. The policy that timm calls `rand-m9-mstd0.5-inc1` is
/// `{.magnitude = 9, .magnitude_deviation = 0.5, .increasing = true}`.
struct TimmRandAugmentOptions {
  int operations = 2;     ///< The number of operations that are drawn for each image, up to 1,000.
  double magnitude = 10;  ///< The mean strength, where 10 is full strength.
  /// The standard deviation of the strength, which is drawn from a normal distribution. If the deviation is
  /// infinite, the strength is uniform from 0 to `magnitude`.
  double magnitude_deviation = 0;
  double max_magnitude = 10;  ///< A drawn strength is clipped to this value.
  double probability = 0.5;   ///< The probability that a drawn operation is applied.
  /// Makes every operation change the image more at a greater magnitude, as timm's `inc1` does.
  bool increasing = false;
  /// The filter of the geometric operations, which is `nearest`, `linear` or `cubic`. By default, each
  /// operation draws `linear` or `cubic`.
  std::optional<Interpolation> interpolation;
  /// The colour of the area that a moved image uncovers. A grey image takes the first number.
  Rgb fill{128, 128, 128};
};

/// A stage that applies one of 14 operations to each image, at a random strength, as torchvision's
/// TrivialAugmentWide does. In a `Record`, the masks and boxes that `fields` names move with the image.
///
///     photos | random_resized_crop({.width = 224, .height = 224}) | trivial_augment() | normalize()
ImageTransform trivial_augment(const TrivialAugmentOptions& options = {}, ImageFields fields = {});

/// A stage that applies a few of 14 operations to each image, all at one fixed strength, as torchvision's
/// RandAugment does. In a `Record`, the masks and boxes that `fields` names move with the image.
ImageTransform rand_augment(const RandAugmentOptions& options = {}, ImageFields fields = {});

/// A stage that applies RandAugment as timm's `rand_augment_transform` defines it: it draws from 15
/// operations, and skips each drawn operation at random. In a `Record`, the masks and boxes that `fields`
/// names move with the image.
ImageTransform timm_rand_augment(const TimmRandAugmentOptions& options = {}, ImageFields fields = {});

}  // namespace millstream
