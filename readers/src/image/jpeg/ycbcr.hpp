#pragma once

#include <cstddef>
#include <cstdint>

namespace millstream::detail::jpeg {

/// Whether a sample of chroma stands for two pixels across, and for two down.
struct Subsampling {
  bool across = false;
  bool down = false;
};

/// The row of a chroma plane that is nearest to a row of pixels, and the second nearest.
struct ChromaRows {
  const std::uint8_t* near = nullptr;
  const std::uint8_t* far = nullptr;
};

struct YCbCrRow {
  const std::uint8_t* luma = nullptr;
  ChromaRows blue;
  ChromaRows red;
  /// Whether the row's number is odd, so that the far rows lie below.
  bool is_odd = false;
};

/// Interpolates chroma linearly and converts to RGB, with libjpeg's rounding. It works on 32 pixels at a
/// time, also past `width`, and reads one more sample of chroma on either side.
void convert_to_rgb(const YCbCrRow& row, Subsampling subsampling, std::size_t width, std::uint8_t* rgb);

}  // namespace millstream::detail::jpeg
