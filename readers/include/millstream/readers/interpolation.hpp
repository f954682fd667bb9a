#pragma once

#include <cstdint>

namespace millstream {

/// As in OpenCV. Without antialiasing, only `area` averages when it shrinks.
enum class Interpolation : std::uint8_t { linear, cubic, area };

}  // namespace millstream
