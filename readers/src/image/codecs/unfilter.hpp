#pragma once

#include <cstddef>
#include <cstdint>

namespace millstream::detail {

/// This many bytes after a row must be readable.
inline constexpr std::size_t unfilter_slack = 8;

/// Undoes a PNG filter on one row of `size` bytes, in place. A pixel has 1 to 4 bytes. False if there
/// is no such filter.
bool unfilter(int filter, std::uint8_t* row, const std::uint8_t* above, std::size_t size, int pixel_size);

}  // namespace millstream::detail
