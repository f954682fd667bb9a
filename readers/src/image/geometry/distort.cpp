#include "millstream/readers/distort.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "image/mat.hpp"

namespace millstream {
namespace {

/// From -1 to 1, and most often near 0: most real words are nearly straight.
double mostly_small(Random& random) {
  const double first = random.uniform();
  return first - random.uniform();
}

/// Moves the corners of the part of the image that is seen.
Image warped(Image image, const DistortOptions& options, Random& random) {
  std::array<double, 4> outwards{};  // Left, right, top, bottom.
  for (double& edge : outwards) {
    edge = options.shift * mostly_small(random);
    if (edge < 0) edge /= 2;
  }
  const double tilt = options.tilt * mostly_small(random);
  const double slant = options.slant * mostly_small(random);

  std::array<cv::Point2f, 4> corners;
  std::array<cv::Point2f, 4> seen;
  for (int i = 0; i < 4; ++i) {
    const int column = i % 2;
    const int row = i / 2;
    const cv::Point2d side(2 * column - 1, 2 * row - 1);
    cv::Point2d move(side.x * outwards[column] + side.y * slant, side.y * outwards[2 + row] + side.x * tilt);
    move.x += options.perspective * mostly_small(random);
    move.y += options.perspective * mostly_small(random);
    corners[i] = cv::Point(column * image.width, row * image.height);
    seen[i] = corners[i] + cv::Point2f(move * std::min(image.width, image.height));
  }
  Image result = Image::blank(image.width, image.height, image.color);
  cv::warpPerspective(detail::as_mat(image), detail::as_mat(result),
                      cv::getPerspectiveTransform(corners.data(), seen.data()), {image.width, image.height},
                      cv::INTER_LINEAR | cv::WARP_INVERSE_MAP, cv::BORDER_REPLICATE);
  return result;
}

void reshade(Image& image, const DistortOptions& options, Random& random) {
  const double mean =
      std::accumulate(image.pixels.begin(), image.pixels.end(), 0.0) / static_cast<double>(image.bytes());
  const double gain = 1 + options.contrast * random.uniform(-1, 1);
  const double offset = mean * (1 - gain) + 64 * options.contrast * random.uniform(-1, 1);
  const bool inverts = random.uniform() < options.inversion;
  const double grain = random.below(3) == 0 ? random.uniform(0, options.noise) : 0;
  for (std::uint8_t& pixel : image.pixels) {
    const double level = gain * pixel + offset + (grain > 0 ? grain * (2 * random.uniform() - 1) : 0);
    pixel = cv::saturate_cast<std::uint8_t>(inverts ? 255 - level : level);
  }
}

}  // namespace

void DistortOptions::check() const {
  for (const double distance : {shift, tilt, slant, perspective, blur})
    detail::require(0 <= distance && distance <= 0.25,
                    "random_distort: distances must lie between 0 and 0.25");
  detail::require(0 <= noise && noise <= 255, "random_distort: the noise must lie between 0 and 255");
  for (const double share : {contrast, inversion})
    detail::require(0 <= share && share <= 1,
                    "random_distort: contrast and inversion must lie between 0 and 1");
}

Image distorted(Image image, const DistortOptions& options, Random& random) {
  options.check();
  image = warped(std::move(image), options, random);
  if (random.below(3) == 0 && options.blur > 0) {
    const cv::Mat pixels = detail::as_mat(image);
    cv::GaussianBlur(pixels, pixels, {},
                     random.uniform(0.25, 1) * options.blur * std::min(image.width, image.height));
  }
  reshade(image, options, random);
  return image;
}

std::string detail::settings_of(const DistortOptions& options) {
  return version_of(options.shift, options.tilt, options.slant, options.perspective, options.blur,
                    options.noise, options.contrast, options.inversion);
}

}  // namespace millstream
