#include "millstream/readers/distort.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "image/mat.hpp"
#include "image/opencv_geometry.hpp"

namespace millstream {
namespace {

/// From -1 to 1, and most often near 0: most real words are nearly straight.
double mostly_small(Random& random) {
  const double first = random.uniform();
  return first - random.uniform();
}

/// Takes each pixel from its place in `image`, to the nearest 1/32 of a pixel. Given floats, OpenCV 4 rounds
/// so and OpenCV 5 does not. Given fixed point, they agree.
Image remapped(Image image, const cv::Mat_<cv::Vec2f>& sources) {
  cv::Mat pixels;
  cv::Mat fractions;
  cv::convertMaps(sources, {}, pixels, fractions, CV_16SC2);
  Image result = Image::blank(image.width, image.height, image.color);
  cv::remap(detail::as_mat(image), detail::as_mat(result), pixels, fractions, cv::INTER_LINEAR,
            cv::BORDER_REPLICATE);
  return result;
}

/// Where the homography `m` takes each pixel. The places are rounded to 1/32 here, so that a float holds them
/// exactly and they are not rounded twice.
cv::Mat_<cv::Vec2f> projected(const cv::Matx33d m, const cv::Size size) {
  cv::Mat_<cv::Vec2f> sources(size);
  for (int y = 0; y < size.height; ++y) {
    const cv::Vec3d start = m * cv::Vec3d(0, y, 1);
    cv::Vec2f* row = sources[y];
    for (int x = 0; x < size.width; ++x) {
      const double scale = 32 / (start[2] + m(2, 0) * x);
      for (int axis = 0; axis < 2; ++axis)
        row[x][axis] = static_cast<float>(std::nearbyint((start[axis] + m(axis, 0) * x) * scale) / 32);
    }
  }
  return sources;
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
  const cv::Size size(image.width, image.height);
  return remapped(std::move(image),
                  projected(cv::getPerspectiveTransform(corners.data(), seen.data()), size));
}

/// Bends the letters, as another font or a crease would.
Image rippled(Image image, double reach, Random& random) {
  const double step = std::max(std::min(image.width, image.height) / 2.0, 1.0);
  cv::Mat_<cv::Vec2d> knots(static_cast<int>(image.height / step) + 2,
                            static_cast<int>(image.width / step) + 2);
  for (cv::Vec2d& knot : knots) {
    for (double& move : knot.val) move = 2 * step * reach * mostly_small(random);
  }
  // OpenCV would interpolate these with other roundings on other processors.
  cv::Mat_<cv::Vec2f> sources(image.height, image.width);
  for (int y = 0; y < image.height; ++y) {
    const auto row = static_cast<int>(y / step);
    const double down = y / step - row;
    const auto at = [&](int column) {
      return knots(row, column) * (1 - down) + knots(row + 1, column) * down;
    };
    for (int x = 0; x < image.width; ++x) {
      const auto column = static_cast<int>(x / step);
      const double across = x / step - column;
      sources(y, x) = cv::Vec2d(x, y) + at(column) * (1 - across) + at(column + 1) * across;
    }
  }
  return remapped(std::move(image), sources);
}

void restroke(Image& image, Random& random) {
  const cv::MorphTypes change = random.below(2) == 0 ? cv::MORPH_ERODE : cv::MORPH_DILATE;
  const int share = 2 + static_cast<int>(random.below(3));  // In quarters.
  cv::Mat changed;
  cv::morphologyEx(detail::as_mat(image), changed, change, cv::Mat::ones(2, 2, CV_8U));
  for (std::size_t i = 0; i < image.pixels.size(); ++i)
    image.pixels[i] += (changed.data[i] - image.pixels[i]) * share / 4;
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
  for (const double distance : {shift, tilt, slant, perspective, blur, elastic})
    detail::require(0 <= distance && distance <= 0.25,
                    "random_distort: distances must lie between 0 and 0.25");
  detail::require(0 <= noise && noise <= 255, "random_distort: the noise must lie between 0 and 255");
  for (const double share : {contrast, inversion, stroke})
    detail::require(0 <= share && share <= 1,
                    "random_distort: contrast, inversion and stroke must lie between 0 and 1");
}

Image distorted(Image image, const DistortOptions& options, Random& random) {
  options.check();
  if (options.stroke > 0 && random.uniform() < options.stroke) restroke(image, random);
  if (options.elastic > 0 && random.below(2) == 0) image = rippled(std::move(image), options.elastic, random);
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
  const std::string settings = version_of(options.shift, options.tilt, options.slant, options.perspective,
                                          options.blur, options.noise, options.contrast, options.inversion);
  return options.elastic > 0 || options.stroke > 0 ? version_of(settings, options.elastic, options.stroke)
                                                   : settings;
}

}  // namespace millstream
