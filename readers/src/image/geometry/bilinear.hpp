#pragma once

#include <opencv2/core/mat.hpp>

namespace millstream::detail {

/// Stretches 8-bit pixels of one or three channels to fill `target`. The bytes are those of cv::resize with
/// INTER_LINEAR, which gathers its source values one by one, and so takes several times as long.
void stretch_bilinear(const cv::Mat& source, cv::Mat& target);

}  // namespace millstream::detail
