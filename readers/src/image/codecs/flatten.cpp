#include <algorithm>
#include <opencv2/imgproc.hpp>
#include <span>

#include "image/codecs/codecs.hpp"
#include "image/codecs/raster.hpp"
#include "image/mat.hpp"

namespace millstream::detail {
namespace {

int share_of(int value, int alpha) { return (value * alpha + 127) / 255; }

/// A premultiplied pixel of grey g and transparency t shows as g on black, and as g + t on white. So the
/// picture's variance on white exceeds that on black by var(t) + 2 cov(g, t), which is cov(t + 2 g, t).
Rgb contrasting_background(std::span<const cv::Vec4b> pixels) {
  std::int64_t sum_clear = 0;
  std::int64_t sum_mixed = 0;
  std::int64_t sum_products = 0;
  for (const cv::Vec4b& pixel : pixels) {
    const std::int64_t clear = 255 - pixel[3];
    const std::int64_t mixed = clear + (299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2]) / 500;
    sum_clear += clear;
    sum_mixed += mixed;
    sum_products += clear * mixed;
  }
  const auto mean = [&](std::int64_t sum) {
    return static_cast<double>(sum) / static_cast<double>(pixels.size());
  };
  constexpr double rounding = 1e-6;  // A tie goes to white.
  return mean(sum_products) + rounding < mean(sum_clear) * mean(sum_mixed) ? Rgb{0, 0, 0}
                                                                           : Rgb{255, 255, 255};
}

void lay_over(std::span<cv::Vec4b> pixels, bool premultiplied, const std::optional<Rgb>& background) {
  if (!premultiplied) {
    for (cv::Vec4b& pixel : pixels)
      for (int channel = 0; channel < 3; ++channel) pixel[channel] = share_of(pixel[channel], pixel[3]);
  }
  const Rgb under = background ? *background : contrasting_background(pixels);
  for (cv::Vec4b& pixel : pixels) {
    for (int channel = 0; channel < 3; ++channel)
      pixel[channel] = std::min(pixel[channel] + share_of(under[channel], 255 - pixel[3]), 255);
  }
}

}  // namespace

Image flattened(Raster raster, const DecodeOptions& options) {
  const std::span pixels(raster.rgba[0], raster.rgba.total());
  if (options.like_pillow) {
    if (raster.premultiplied) cv::cvtColor(raster.rgba, raster.rgba, cv::COLOR_mRGBA2RGBA);
  } else if (std::ranges::any_of(pixels, [](const cv::Vec4b& pixel) { return pixel[3] != 255; })) {
    lay_over(pixels, raster.premultiplied, options.background);
  }
  Image image = Image::blank(raster.rgba.cols, raster.rgba.rows, options.color);
  cv::cvtColor(raster.rgba, as_mat(image),
               options.color == Color::gray ? cv::COLOR_RGBA2GRAY : cv::COLOR_RGBA2RGB);
  return image;
}

}  // namespace millstream::detail
