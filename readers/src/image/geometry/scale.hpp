#pragma once

#include <memory>
#include <opencv2/core/mat.hpp>
#include <utility>

#include "image/bands.hpp"
#include "image/geometry/scaler.hpp"
#include "millstream/readers/detail/plan.hpp"

namespace millstream::detail {

/// Scales the plan's region to fill `target`, by any filter but `nearest`. `source` is just the pixels that
/// the region touches.
void scale(const cv::Mat& source, const Plan& plan, cv::Mat target);

/// Carries out a plan on a decoder's bands, so that the picture is never held whole. If no Scaler can, it
/// collects the picture, and leaves the plan to `applied`.
class PlanSink final : public BandSink {
 public:
  void begin(Extent extent, Color color, const Plan& plan) override;
  void take(const Band& band) override;

  /// The image, and what is left to do to it.
  PlannedImage result() && { return std::move(result_); }

 private:
  PlannedImage result_;
  std::unique_ptr<Scaler> scaler_;
};

}  // namespace millstream::detail
