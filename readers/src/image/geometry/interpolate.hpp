#pragma once

#include <array>
#include <opencv2/core/mat.hpp>

#include "millstream/readers/image.hpp"
#include "millstream/readers/interpolation.hpp"

namespace millstream::detail {

/// Gives each pixel of `target` the `linear` or `cubic` blend of the pixels around its place in `source`, or
/// `fill` if that lies outside. `matrix` is a Warp's.
void interpolate(const cv::Mat& source, const std::array<double, 6>& matrix, Interpolation interpolation,
                 Rgb fill, const cv::Mat& target);

}  // namespace millstream::detail
