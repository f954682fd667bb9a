#pragma once

#include <cstdint>

namespace millstream {

/// As in OpenCV. Unless antialiasing is asked for, only `area` averages when it shrinks.
enum class Interpolation : std::uint8_t { linear, cubic, area };

}  // namespace millstream
