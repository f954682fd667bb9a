#pragma once

#include <cstdint>

#include "millstream/readers/example.hpp"
#include "millstream/readers/image.hpp"

namespace millstream {

/// As in OpenCV. Only `area` averages when it shrinks.
enum class Interpolation : std::uint8_t { linear, cubic, area };

struct ResizeOptions {
  int width = 0;
  int height = 0;
  Interpolation interpolation = Interpolation::linear;

  /// Throws std::invalid_argument unless an image can have this size.
  void check() const;
};

/// Stretches the image to the given size.
Image resized(Image image, const ResizeOptions& options);

/// Stretches each Image, alone or as the input of an Example.
///
///     images | resize({.width = 173, .height = 46})
inline auto resize(ResizeOptions options) {
  options.check();
  return [options]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, Image>, "resize: the samples must be Image or Example<Image, Label>");
    return detail::map_input(
        reader, {"resize", detail::version_of(options.width, options.height, options.interpolation)},
        [options](Image&& image) { return resized(std::move(image), options); });
  };
}

}  // namespace millstream
