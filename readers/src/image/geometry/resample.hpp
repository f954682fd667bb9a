#pragma once

#include <memory>
#include <opencv2/core/mat.hpp>

#include "image/geometry/scaler.hpp"
#include "millstream/readers/detail/plan.hpp"

namespace millstream::detail {

/// The pixels that the region touches.
Rectangle<int> covering(const Region& region);

/// Scales the plan's region to fill `target`, from just the pixels that the region touches. This does the two
/// things that cv::resize cannot: antialiasing, and edges that fall inside pixels.
std::unique_ptr<Scaler> resampler(const Plan& plan, const cv::Mat& target);

}  // namespace millstream::detail
