#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>

#include "millstream/pipeline/error.hpp"
#include "millstream/readers/detail/plan.hpp"

namespace millstream::detail {

/// Throws an Error if an image of this size would have no pixels or too many. It is inline because the
/// codec module does not link this library.
inline Extent checked_extent(std::int64_t width, std::int64_t height) {
  if (width > 0 && height > 0 && width <= Image::most_pixels / height)
    return {static_cast<int>(width), static_cast<int>(height)};
  const std::string image = fmt::format("an image of {}x{}", width, height);
  if (width <= 0 || height <= 0) throw Error(image + " has no pixels");
  throw Error(fmt::format("{} is over the limit of {} pixels", image, Image::most_pixels));
}

}  // namespace millstream::detail
