#pragma once

#include <string>
#include <utility>

#include "millstream/readers/detail/map_part.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/image.hpp"

namespace millstream {

/// The greatest strength of each distortion that `random_distort` applies; 0 turns a distortion off.
///
/// Distances are fractions of the image's shorter side, from 0 to 0.25. For text that side is the height, so
/// a long word loses no more at its ends than a short word does.
struct DistortOptions {
  /// How far each edge of the view moves outwards, as a fraction of the height. Inwards it moves half as far.
  double shift = 0.1;
  /// How far one end of the text rises and the other sinks, as a fraction of the height.
  double tilt = 0.12;
  /// How far the top moves to one side and the bottom to the other, as a fraction of the height.
  double slant = 0.1;
  /// How far each corner moves independently, as a fraction of the height.
  double perspective = 0.06;
  /// The standard deviation of a Gaussian blur, as a fraction of the height. One image in three is blurred.
  double blur = 0.04;
  /// The amplitude of uniform noise, in levels out of 255. One image in three gets noise.
  double noise = 12;
  /// The fraction, up to 1, by which the contrast may fall or rise. The brightness varies in proportion.
  double contrast = 0.4;
  /// The probability that light and dark are exchanged.
  double inversion = 0.5;
  /// How far the points of a coarse grid move independently, as a fraction of the height, which bends the
  /// letters. One image in two is bent.
  double elastic = 0;
  /// The probability that strokes become up to a pixel thicker or thinner.
  double stroke = 0;

  /// Throws `std::invalid_argument` if a strength is out of range.
  void check() const;
};

/// Warps, blurs and reshades one image of text at random, and keeps its size. The area that the image
/// uncovers repeats its edge. The stage is `random_distort`.
Image distorted(Image image, const DistortOptions& options, Random& random);

namespace detail {
std::string settings_of(const DistortOptions& options);
}  // namespace detail

/// A stage that augments images of text by warping, blurring and reshading them. It mirrors nothing and crops
/// little, so the label stays true, and it keeps the size. A sample is an `Image`, an `Example` whose input
/// is one, or a `Record` with the image in `field`.
///
///     words | decode_image() | resize({.width = 100, .height = 32}) | random_distort({.inversion = 0})
inline auto random_distort(DistortOptions options = {}, std::string field = detail::image_field) {
  options.check();
  return [options, field = std::move(field)]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, Image>,
                  "random_distort: it needs decoded images, so put it after decode_image and before "
                  "normalize or batch");
    return detail::map_part<Image>(
        reader, field, {.name = "random_distort", .version = detail::settings_of(options)},
        [options](Image&& image, Random& random) { return distorted(std::move(image), options, random); });
  };
}

}  // namespace millstream
