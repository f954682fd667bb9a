#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "millstream/readers/normalize.hpp"

namespace millstream {

/// What an erased patch holds.
enum class Erasure : std::uint8_t {
  value,         ///< The value of the options.
  noise,         ///< A standard normal number in each channel of each pixel.
  random_color,  ///< One standard normal number for each channel.
};

struct EraseOptions {
  double probability = 0.5;
  /// A patch's share of the image is uniform between these, and is then divided by the number of patches.
  double min_area = 0.02;
  double max_area = 0.33;
  /// The logarithm of a patch's height over its width is uniform between theirs.
  double min_aspect = 0.3;
  double max_aspect = 3.3;
  Erasure erasure = Erasure::value;
  std::vector<float> value = {0};  ///< After normalisation. Give one number for all channels, or three.
  /// The number of patches is uniform between these, as in timm.
  int min_count = 1;
  int max_count = 1;

  /// Throws std::invalid_argument unless each setting is within its range.
  void check() const;
};

/// Draws the patches to erase from one image. They are filled when the image joins a batch.
NormalizedImage random_erased(NormalizedImage sample, const EraseOptions& options, Random& random);

namespace detail {
std::string settings_of(const EraseOptions& options);
}  // namespace detail

/// Covers a random rectangle of each NormalizedImage, as torchvision's RandomErasing does. The rectangle is
/// the first of ten draws that fits; if none does, the image stays whole.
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
