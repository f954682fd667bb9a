#pragma once

#include <opencv2/core/mat.hpp>

#include "millstream/readers/detail/plan.hpp"

namespace millstream::detail {

/// The pixels that the region touches.
Rectangle<int> covering(const Region& region);

/// Scales the plan's region of `source` to fill `target`, with no pixel from outside it. This does the two
/// things that cv::resize cannot: antialiasing, and edges that fall inside pixels.
void resample(const cv::Mat& source, const Plan& plan, cv::Mat& target);

}  // namespace millstream::detail
