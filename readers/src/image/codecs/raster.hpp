#pragma once

#include <cstdint>
#include <opencv2/core.hpp>

#include "image/extent.hpp"

namespace millstream::detail {

/// A picture that may be transparent, as its file stores it.
struct Raster {
  Raster() = default;
  /// Leaves the pixels unset, so that a small file that claims a large picture costs no memory.
  Raster(std::int64_t width, std::int64_t height) {
    const Extent extent = checked_extent(width, height);
    rgba.create(extent.height, extent.width);
  }

  void ignore_alpha() { rgba += cv::Scalar(0, 0, 0, 255); }
  /// For a fourth channel that may be mere padding: it is, if it is zero everywhere.
  void ignore_empty_alpha() {
    if (cv::sum(rgba)[3] == 0) ignore_alpha();
  }

  cv::Mat4b rgba;
  /// The colours are already multiplied by alpha.
  bool premultiplied = false;
  /// As EXIF numbers it.
  unsigned orientation = 1;
};

}  // namespace millstream::detail
