#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "millstream/readers/normalize.hpp"

namespace millstream {

/// What `random_erasing` fills a patch with.
enum class Erasure : std::uint8_t {
  value,         ///< The constant `EraseOptions::value`.
  noise,         ///< A standard normal number in each channel of each pixel.
  random_color,  ///< One standard normal number for each channel, over the whole patch.
};

/// The options of `random_erasing`.
struct EraseOptions {
  /// The probability that an image is erased at all.
  double probability = 0.5;
  /// The smallest fraction of the image's area that a patch covers. The fraction is drawn uniformly, and then
  /// divided by the number of patches.
  double min_area = 0.02;
  /// The largest fraction of the image's area that a patch covers, up to 1.
  double max_area = 0.33;
  /// The smallest ratio of a patch's height to its width. The ratio's logarithm is drawn uniformly.
  double min_aspect = 0.3;
  /// The largest ratio of a patch's height to its width.
  double max_aspect = 3.3;
  Erasure erasure = Erasure::value;
  /// The normalised value that `Erasure::value` fills a patch with: one number for all channels, or three.
  std::vector<float> value = {0};
  /// The smallest number of patches in an erased image, at least 1. The number is drawn uniformly, as in
  /// timm.
  int min_count = 1;
  /// The largest number of patches in an erased image, up to 1,000.
  int max_count = 1;

  /// Throws `std::invalid_argument` if an option is out of range.
  void check() const;
};

/// Draws the patches to erase from one image, and adds them to its `erased`. They are filled when the image
/// is copied into a batch. The stage is `random_erasing`.
NormalizedImage random_erased(NormalizedImage sample, const EraseOptions& options, Random& random);

namespace detail {
std::string settings_of(const EraseOptions& options);
}  // namespace detail

/// A stage that covers a random rectangle of each image, as torchvision's RandomErasing does. The rectangle
/// is the first of ten draws that fits; if none does, the image stays whole.
///
/// This stage follows `normalize`, so a sample is a `NormalizedImage`, an `Example` whose input is one, or a
/// `Record` with one in `field`.
///
///     images | normalize() | random_erasing({.probability = 0.1}) | batch(64)
inline auto random_erasing(EraseOptions options = {}, std::string field = detail::image_field) {
  options.check();
  return [options = std::move(options), field = std::move(field)]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, NormalizedImage>, "random_erasing: it must follow normalize");
    return detail::map_part<NormalizedImage>(
        reader, field, {.name = "random_erasing", .version = detail::settings_of(options)},
        [options](NormalizedImage&& sample, Random& random) {
          return random_erased(std::move(sample), options, random);
        });
  };
}

}  // namespace millstream
