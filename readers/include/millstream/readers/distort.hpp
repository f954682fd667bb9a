#pragma once

#include <string>
#include <utility>

#include "millstream/readers/detail/map_part.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/image.hpp"

namespace millstream {

/// The most that each distortion may do; 0 turns it off. Distances are shares of the image's height, so that
/// a long word loses no more at its ends than a short one.
struct DistortOptions {
  double shift = 0.1;         ///< Of each edge outwards. Inwards it moves half as far.
  double tilt = 0.12;         ///< How far one end rises and the other sinks.
  double slant = 0.1;         ///< How far the top moves to one side and the bottom to the other.
  double perspective = 0.06;  ///< Of each corner by itself.
  double blur = 0.04;         ///< The deviation of a Gaussian, for one image in three.
  double noise = 12;          ///< In levels out of 255, for one image in three.
  double contrast = 0.4;      ///< The share by which it may fall or rise. Brightness moves with it.
  double inversion = 0.5;     ///< A probability.
  double elastic = 0;         ///< Of points half a height apart, each by itself, for every other image.
  double stroke = 0;          ///< The probability that strokes get up to a pixel thicker or thinner.

  /// Throws std::invalid_argument unless each is within its range.
  void check() const;
};

/// At the same size. What comes into view repeats the edge.
Image distorted(Image image, const DistortOptions& options, Random& random);

namespace detail {
std::string settings_of(const DistortOptions& options);
}  // namespace detail

/// Augments images of text, alone, as the input of an Example or as a field of a Record. It mirrors nothing
/// and crops little, so the label stays true.
///
///     words | decode_image() | resize({.width = 100, .height = 32}) | random_distort({.inversion = 0})
inline auto random_distort(DistortOptions options = {}, std::string field = detail::image_field) {
  options.check();
  return [options, field = std::move(field)]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, Image>,
                  "random_distort: the samples must be Image, Example<Image, Label> or Record");
    return detail::map_part<Image>(
        reader, field, {.name = "random_distort", .version = detail::settings_of(options)},
        [options](Image&& image, Random& random) { return distorted(std::move(image), options, random); });
  };
}

}  // namespace millstream
