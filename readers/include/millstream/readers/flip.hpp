#pragma once

#include <utility>

#include "millstream/readers/example.hpp"
#include "millstream/readers/image.hpp"

namespace millstream {

/// With left and right exchanged.
Image flipped(Image image);

/// Mirrors each Image, alone or as the input of an Example, with the given probability.
inline auto random_flip(double probability = 0.5) {
  detail::require(probability >= 0 && probability <= 1,
                  "random_flip: the probability must lie between 0 and 1");
  return [probability]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, Image>, "random_flip: the samples must be Image or Example<Image, Label>");
    return detail::map_input(reader, {.name = "random_flip", .version = detail::version_of(probability)},
                             [probability](Image&& image, Random& random) {
                               return random.uniform() < probability ? flipped(std::move(image))
                                                                     : std::move(image);
                             });
  };
}

}  // namespace millstream
