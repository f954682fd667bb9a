#pragma once

#include <string>
#include <utility>

#include "millstream/readers/detail/map_part.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/image_transform.hpp"

namespace millstream {

/// Exchanges the left and the right of one image. The stage is `random_flip`.
Image flipped(Image image);

/// A stage that exchanges the left and the right of each image with the given probability. A sample is an
/// `Image`, an `Example` whose input is one, or a `Record` with the image in `field`.
inline auto random_flip(double probability = 0.5, std::string field = detail::image_field) {
  detail::require(probability >= 0 && probability <= 1,
                  "random_flip: the probability must lie between 0 and 1");
  return [probability, field = std::move(field)]<class T>(const Reader<T>& reader) {
    static_assert(
        detail::holds<T, Image>,
        "random_flip: it needs decoded images, so put it after decode_image and before normalize or batch");
    return detail::map_part<Image>(
        reader, field, {.name = "random_flip", .version = detail::version_of(probability)},
        [probability](Image&& image, Random& random) {
          return random.uniform() < probability ? flipped(std::move(image)) : std::move(image);
        });
  };
}

/// A stage that exchanges the left and the right of each `Record`'s image with the given probability,
/// together with the masks and boxes that `fields` names.
ImageTransform random_flip(double probability, ImageFields fields);

/// A stage that exchanges the top and the bottom of each image with the given probability. In a `Record`, the
/// masks and boxes that `fields` names are flipped with the image.
ImageTransform random_vertical_flip(double probability = 0.5, ImageFields fields = {});

}  // namespace millstream
