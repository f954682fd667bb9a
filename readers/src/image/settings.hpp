#pragma once

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>

#include "millstream/readers/image_transform.hpp"
#include "millstream/readers/interpolation.hpp"

// What the transforms share in checking their settings, and in naming them in a version.
namespace millstream::detail {

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

/// Throws std::invalid_argument unless `value` is finite, and lies from `least` to `most`.
inline void check_setting(std::string_view stage, std::string_view name, double value, double least,
                          double most) {
  if (std::isfinite(value) && least <= value && value <= most) return;
  std::string wanted = fmt::format("lie between {} and {}", least, most);
  if (most == unbounded) wanted = least == -unbounded ? "be finite" : fmt::format("be at least {}", least);
  throw std::invalid_argument(fmt::format("{}: {} must {}, but is {}", stage, name, wanted, value));
}

inline void check_setting(std::string_view stage, std::string_view name, Interval range, double least,
                          double most) {
  check_setting(stage, name, range.low, least, most);
  check_setting(stage, name, range.high, least, most);
  if (range.low > range.high)
    throw std::invalid_argument(fmt::format("{}: the range of {} must start at its low end", stage, name));
}

inline void check_warp_filter(std::string_view stage, Interpolation interpolation) {
  if (interpolation == Interpolation::area)
    throw std::invalid_argument(fmt::format("{}: the interpolation must be nearest, linear or cubic", stage));
}

inline std::string setting(Interval range) { return fmt::format("{}..{}", range.low, range.high); }
inline std::string setting(Rgb color) { return fmt::format("{},{},{}", color[0], color[1], color[2]); }

inline bool varies(Interval range) { return range.low < range.high; }
inline double drawn(Interval range, Random& random) { return random.uniform(range.low, range.high); }

}  // namespace millstream::detail
