#pragma once

#include <opencv2/core/mat.hpp>

namespace millstream::detail {

/// The bytes of cv::cvtColor from RGB to grey, which is slow on short rows. `gray` must have the size of
/// `rgb`.
void convert_to_gray(const cv::Mat& rgb, cv::Mat& gray);

}  // namespace millstream::detail
