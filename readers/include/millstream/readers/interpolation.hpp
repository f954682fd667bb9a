#pragma once

#include <cstdint>

namespace millstream {

/// The filter that computes a pixel of a scaled or warped image from the source pixels around it.
enum class Interpolation : std::uint8_t {
  linear,  ///< Bilinear. Without antialiasing, it skips pixels when it shrinks.
  cubic,   ///< Bicubic. Without antialiasing, it skips pixels when it shrinks.
  area,    ///< Averages the covered pixels when it shrinks. Only resizes take this filter.
  nearest  ///< Takes the source pixel under the new pixel's centre, as Pillow does.
};

}  // namespace millstream
