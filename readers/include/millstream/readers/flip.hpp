#pragma once

#include <string>
#include <utility>

#include "millstream/readers/detail/map_part.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/image_transform.hpp"

namespace millstream {

/// With left and right exchanged.
Image flipped(Image image);

/// Mirrors each Image, alone, as the input of an Example or as a field of a Record, with the given
/// probability.
inline auto random_flip(double probability = 0.5, std::string field = detail::image_field) {
  detail::require(probability >= 0 && probability <= 1,
                  "random_flip: the probability must lie between 0 and 1");
  return [probability, field = std::move(field)]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, Image>,
                  "random_flip: the samples must be Image, Example<Image, Label> or Record");
    return detail::map_part<Image>(
        reader, field, {.name = "random_flip", .version = detail::version_of(probability)},
        [probability](Image&& image, Random& random) {
          return random.uniform() < probability ? flipped(std::move(image)) : std::move(image);
        });
  };
}

/// Mirrors a record's image with the given probability, and its masks and boxes with it.
ImageTransform random_flip(double probability, ImageFields fields);

/// Exchanges the top and the bottom of each image with the given probability.
ImageTransform random_vertical_flip(double probability = 0.5, ImageFields fields = {});

}  // namespace millstream
