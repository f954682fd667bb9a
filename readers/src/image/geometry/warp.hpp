#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "millstream/readers/detail/plan.hpp"
#include "millstream/readers/pad_image.hpp"

namespace millstream::detail {

/// A change of geometry, with all its parameters drawn. Images, masks and boxes follow the same one.
struct Warp {
  /// The result's point (x, y) shows the source's (m0 x + m1 y + m2, m3 x + m4 y + m5). Pixels have their
  /// corners at whole numbers.
  std::array<double, 6> matrix{1, 0, 0, 0, 1, 0};
  Extent canvas;
  /// Only a warp that keeps rows and columns apart, and takes the nearest pixel, may have another mode.
  PaddingMode padding = PaddingMode::constant;
};

Warp warp_of(const Plan& plan);

/// Moves an image right and down.
inline Warp translation(double x, double y, Extent canvas) { return {{1, 0, -x, 0, 1, -y}, canvas}; }

/// Turns an image counter-clockwise about its middle.
Warp rotation(double degrees, Extent extent);

/// Gives each pixel of `target` the bytes of the nearest pixel of `source`, or those of `fill`, which also
/// tells how long a pixel is.
void gather_pixels(const std::byte* source, Extent extent, const Warp& warp, std::span<const std::byte> fill,
                   std::byte* target);

/// The pixels are those of Pillow's `transform`. cv::warpAffine would blend the edge with the fill, and round
/// each place to 1/32 of a pixel.
Image warped(const Image& image, const Warp& warp, Interpolation interpolation, Rgb fill);

}  // namespace millstream::detail
