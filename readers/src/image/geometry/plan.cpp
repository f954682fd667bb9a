#include "millstream/readers/detail/plan.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "image/geometry/bilinear.hpp"
#include "image/geometry/resample.hpp"
#include "image/geometry/scale.hpp"
#include "image/geometry/warp.hpp"
#include "image/mat.hpp"

namespace millstream::detail {
namespace {

bool has_whole_pixels(const Region& region) {
  const Rectangle<int> cover = covering(region);
  return region.width == cover.width && region.height == cover.height;
}

bool changes_scale(const Plan& plan) {
  return !has_whole_pixels(plan.region) || plan.region.width != plan.place.width ||
         plan.region.height != plan.place.height;
}

bool leaves_margins(const Plan& plan) {
  return plan.place.width != plan.canvas.width || plan.place.height != plan.canvas.height;
}

Image empty_canvas(const Plan& plan, Color color) {
  Image canvas = Image::blank(plan.canvas.width, plan.canvas.height, color);
  if (leaves_margins(plan)) std::ranges::fill(canvas.pixels, plan.fill);
  return canvas;
}

cv::Mat part_of(Image& image, const Rectangle<int>& part) {
  return as_mat(image)({part.x, part.y, part.width, part.height});
}

/// Null where OpenCV does the work.
std::unique_ptr<Scaler> scaler_for(const Plan& plan, const cv::Mat& target) {
  if (plan.antialias || !has_whole_pixels(plan.region)) return resampler(plan, target);
  const Rectangle<int> cover = covering(plan.region);
  if (plan.interpolation == Interpolation::linear)
    return bilinear_scaler({cover.width, cover.height}, target);
  return nullptr;
}

}  // namespace

void scale(const cv::Mat& source, const Plan& plan, cv::Mat target) {
  const std::unique_ptr<Scaler> scaler = scaler_for(plan, target);
  if (!scaler) {
    constexpr std::array filters{cv::INTER_LINEAR, cv::INTER_CUBIC, cv::INTER_AREA};
    return cv::resize(source, target, target.size(), 0, 0,
                      filters.at(static_cast<std::size_t>(plan.interpolation)));
  }
  // The last rows come from a copy, since they lack the slack that a band has after each.
  const std::size_t stride = source.step;
  const int last_rows = std::min(source.rows, static_cast<int>((Band::slack + stride - 1) / stride));
  const int top = source.rows - last_rows;
  if (top > 0) scaler->take({source.data, stride, 0, top});
  std::vector<std::uint8_t> last(last_rows * stride + Band::slack);
  std::memcpy(last.data(), source.ptr(top), (last_rows - 1) * stride + source.cols * source.elemSize());
  scaler->take({last.data(), stride, top, last_rows});
}

void PlanSink::begin(Extent extent, Color color, const Plan& plan) {
  if (changes_scale(plan) && plan.interpolation != Interpolation::nearest) {
    const Extent canvas = plan.canvas;
    result_ = {empty_canvas(plan, color), {whole(canvas), {0, 0, canvas.width, canvas.height}, canvas}};
    scaler_ = scaler_for(plan, part_of(result_.image, plan.place));
  }
  if (!scaler_) result_ = {Image::blank(extent.width, extent.height, color), plan};
}

void PlanSink::take(const Band& band) {
  if (scaler_) return scaler_->take(band);
  const std::size_t length = result_.image.bytes() / result_.image.height;
  for (int row = 0; row < band.height; ++row)
    std::memcpy(&result_.image.pixels[(band.top + row) * length], band.row(row), length);
}

Extent extent_of(const Image& image) {
  check_image(image);
  return {image.width, image.height};
}

Image applied(Image image, const Plan& plan) {
  const bool keeps_all = plan.region == whole(extent_of(image));
  const bool scales = changes_scale(plan);
  if (keeps_all && !scales && !leaves_margins(plan)) return image;
  if (scales && plan.interpolation == Interpolation::nearest)
    return warped(image, warp_of(plan), plan.interpolation, {plan.fill, plan.fill, plan.fill});

  Image result = empty_canvas(plan, image.color);
  const cv::Mat source = part_of(image, covering(plan.region));
  if (scales) {
    scale(source, plan, part_of(result, plan.place));
  } else {
    source.copyTo(part_of(result, plan.place));
  }
  return result;
}

}  // namespace millstream::detail
