#pragma once

#include <optional>

#include "millstream/readers/image_transform.hpp"
#include "millstream/readers/interpolation.hpp"

namespace millstream {

struct TrivialAugmentOptions {
  int magnitude_bins = 31;  ///< The number of strengths, evenly spaced from none to the greatest.
  Interpolation interpolation = Interpolation::nearest;  ///< Any but `area`.
  Rgb fill{};  ///< The colour of what comes into view. A grey image takes the first number.
};

struct RandAugmentOptions {
  int operations = 2;
  int magnitude = 9;        ///< The strength of every operation, from 0 to `magnitude_bins` - 1.
  int magnitude_bins = 31;  ///< The number of strengths, evenly spaced from none to the greatest.
  Interpolation interpolation = Interpolation::nearest;  ///< Any but `area`.
  Rgb fill{};  ///< The colour of what comes into view. A grey image takes the first number.
};

/// timm's "rand-m9-mstd0.5-inc1" is {.magnitude = 9, .magnitude_deviation = 0.5, .increasing = true}.
struct TimmRandAugmentOptions {
  int operations = 2;
  double magnitude = 10;  ///< The mean strength, where 10 is full strength.
  /// That of a normal distribution. If it is infinite, strengths are uniform from 0 to `magnitude`.
  double magnitude_deviation = 0;
  double max_magnitude = 10;
  double probability = 0.5;  ///< That a chosen operation is applied.
  bool increasing = false;   ///< Every operation changes the image more at a greater magnitude.
  /// Any but `area`. If unset, each operation draws `linear` or `cubic`.
  std::optional<Interpolation> interpolation;
  Rgb fill{128, 128, 128};  ///< The colour of what comes into view. A grey image takes the first number.
};

/// Applies one of 14 operations to each image, at a random strength, as torchvision's TrivialAugmentWide
/// does.
ImageTransform trivial_augment(const TrivialAugmentOptions& options = {}, ImageFields fields = {});

/// Applies a few of 14 operations to each image, at one strength, as torchvision's RandAugment does.
ImageTransform rand_augment(const RandAugmentOptions& options = {}, ImageFields fields = {});

/// RandAugment as timm defines it, with 15 operations, each of which is skipped at random.
ImageTransform timm_rand_augment(const TimmRandAugmentOptions& options = {}, ImageFields fields = {});

}  // namespace millstream
