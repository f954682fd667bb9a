#pragma once

#include <memory>
#include <opencv2/core/mat.hpp>

#include "image/geometry/scaler.hpp"

namespace millstream::detail {

/// Stretches 8-bit pixels of one or three channels to fill `target`. The bytes are those of cv::resize with
/// INTER_LINEAR, which gathers its source values one by one, and so takes several times as long. It is null
/// if the rows are too short for its vectors, or shrink too much for its windows.
std::unique_ptr<Scaler> bilinear_scaler(Extent source, const cv::Mat& target);

}  // namespace millstream::detail
