#pragma once

#include <cstdint>

namespace millstream {

/// How a pixel is made from those around its place in the source. Without antialiasing, only `area` averages
/// when it shrinks. `nearest` takes the pixel under its centre, as Pillow does.
enum class Interpolation : std::uint8_t { linear, cubic, area, nearest };

}  // namespace millstream
