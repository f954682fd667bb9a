#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace millstream::detail::jpeg {

/// The coded bits of a scan, without the markers and the zero that is stuffed in after each 0xFF.
struct ScanBits {
  /// This many zero bytes follow the last interval, which is more than the longest coded unit has.
  static constexpr std::size_t padding = 2048;

  /// Nothing unless `scan` starts with just that many restart intervals, which are rightly numbered and
  /// followed by the end marker.
  static std::optional<ScanBits> in(std::string_view scan, std::size_t intervals);

  std::unique_ptr<std::uint8_t[]> bytes;  // NOLINT(modernize-avoid-c-arrays): a vector would fill it first.
  /// Where each interval ends, in bits.
  std::vector<std::size_t> ends;
};

}  // namespace millstream::detail::jpeg
