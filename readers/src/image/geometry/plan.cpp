#include "millstream/readers/detail/plan.hpp"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "image/geometry/bilinear.hpp"
#include "image/geometry/resample.hpp"
#include "image/geometry/warp.hpp"
#include "image/mat.hpp"

namespace millstream::detail {

Extent extent_of(const Image& image) {
  check_image(image);
  return {image.width, image.height};
}

Image applied(Image image, const Plan& plan) {
  const cv::Mat source = as_mat(image);
  const Rectangle<int> cover = covering(plan.region);
  const cv::Rect from(cover.x, cover.y, cover.width, cover.height);
  const cv::Rect to(plan.place.x, plan.place.y, plan.place.width, plan.place.height);
  const bool whole_pixels = plan.region.width == cover.width && plan.region.height == cover.height;
  const bool scales = !whole_pixels || from.size() != to.size();
  const bool pads = to.size() != cv::Size(plan.canvas.width, plan.canvas.height);
  if (!scales && !pads && from.size() == source.size()) return image;
  if (scales && plan.interpolation == Interpolation::nearest)
    return warped(image, warp_of(plan), plan.interpolation, {plan.fill, plan.fill, plan.fill});

  Image result = Image::blank(plan.canvas.width, plan.canvas.height, image.color);
  if (pads) std::ranges::fill(result.pixels, plan.fill);
  cv::Mat target = as_mat(result)(to);
  if (!scales) {
    source(from).copyTo(target);
  } else if (plan.antialias || !whole_pixels) {
    resample(source, plan, target);
  } else if (plan.interpolation == Interpolation::linear) {
    stretch_bilinear(source(from), target);
  } else {
    cv::resize(source(from), target, to.size(), 0, 0,
               plan.interpolation == Interpolation::cubic ? cv::INTER_CUBIC : cv::INTER_AREA);
  }
  return result;
}

}  // namespace millstream::detail
