#include "render/wear.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <utility>

#include "image/mat.hpp"
#include "millstream/readers/resize.hpp"

namespace millstream::detail {
namespace {

/// Bends the ink into a rainbow that spans `angle`.
cv::Mat arched(const cv::Mat& ink, double angle) {
  const double radius = ink.cols / angle;
  const double outer = radius + ink.rows / 2.0;
  cv::Mat_<cv::Vec2f> sources(static_cast<int>(outer - (outer - ink.rows) * std::cos(angle / 2)) + 1,
                              static_cast<int>(2 * outer * std::sin(angle / 2)) + 1);
  for (int y = 0; y < sources.rows; ++y) {
    for (int x = 0; x < sources.cols; ++x) {
      const cv::Point2d from_centre(x - sources.cols / 2.0, outer - y);
      sources(y, x) = cv::Vec2d(ink.cols / 2.0 + radius * std::atan2(from_centre.x, from_centre.y),
                                outer - std::sqrt(from_centre.dot(from_centre)));
    }
  }
  cv::Mat bent;
  cv::remap(ink, bent, sources, {}, cv::INTER_LINEAR);
  return bent;
}

void add_frame(cv::Mat& ink, int size, Random& random) {
  const int thickness = between(random, 1, size / 12 + 1);
  const auto near_edge = [&](int length, bool at_end) {
    const int inset = between(random, -size / 16, size / 24);
    return at_end ? length - 1 - inset : inset;
  };
  for (int side = 0; side < 4; ++side) {
    if (!happens(random, 0.4)) continue;
    const int length = side < 2 ? ink.rows : ink.cols;
    const int from = near_edge(length, side % 2 == 1);
    const int to = near_edge(length, side % 2 == 1);
    cv::line(ink, side < 2 ? cv::Point(0, from) : cv::Point(from, 0),
             side < 2 ? cv::Point(ink.cols, to) : cv::Point(to, ink.rows), 255, thickness, cv::LINE_AA);
  }
}

}  // namespace

cv::Mat thickened(const cv::Mat& ink, int pixels) {
  cv::Mat thick;
  cv::dilate(ink, thick, cv::Mat::ones(pixels + 1, pixels + 1, CV_8U));
  return thick;
}

cv::Mat mottled(cv::Size size, int level, int spread, Random& random) {
  const int rows = between(random, 2, happens(random, 0.25) ? 10 : 3);
  cv::Mat_<std::uint8_t> knots(rows, rows * between(random, 1, 3));
  for (std::uint8_t& knot : knots) knot = std::clamp(level + between(random, -spread, spread), 0, 255);
  cv::Mat shades;
  cv::resize(knots, shades, size, 0, 0, cv::INTER_LINEAR_EXACT);
  return shades;
}

void wear_print(cv::Mat ink, int size, Random& random) {
  if (happens(random, 0.2)) thickened(ink, size / 32).copyTo(ink);
  if (happens(random, 0.3)) cv::multiply(ink, mottled(ink.size(), 200, 90, random), ink, 1.0 / 255);
  if (!happens(random, 0.3)) return;
  cv::Mat_<std::uint8_t> grains(ink.rows / 2 + 1, ink.cols / 2 + 1);
  const double lost = random.uniform(0, 0.35);
  for (std::uint8_t& grain : grains) grain = happens(random, lost) ? 40 : 255;
  cv::Mat kept;
  cv::resize(grains, kept, ink.size(), 0, 0, cv::INTER_LINEAR_EXACT);
  cv::multiply(ink, kept, ink, 1.0 / 255);
}

cv::Mat as_on_a_sign(cv::Mat ink, std::size_t symbols, int size, Random& random) {
  const bool condensed = happens(random, 0.35);
  if (happens(random, condensed ? 0.5 : 0.15))
    cv::dilate(ink, ink, cv::Mat::ones(between(random, 1, 2), between(random, 2, size / 16 + 2), CV_8U));
  if (condensed || happens(random, 0.2)) {
    const double wanted = ink.cols * (condensed ? random.uniform(0.4, 0.85) : random.uniform(1.1, 1.5));
    const double legible = std::min(0.22 * ink.rows * static_cast<double>(symbols), 1.0 * ink.cols);
    cv::resize(ink, ink, {static_cast<int>(std::max(wanted, legible)) + 1, ink.rows}, 0, 0,
               cv::INTER_LINEAR_EXACT);
  }
  if (const double length = 1.0 * ink.cols / ink.rows; length > 1.8 && length < 10 && happens(random, 0.1)) {
    const bool hangs = happens(random, 0.35);
    if (hangs) cv::flip(ink, ink, 0);
    ink = arched(ink, random.uniform(0.3, 1) * std::min({0.5 * length, 1.7, 8 / length}));
    if (hangs) cv::flip(ink, ink, 0);
  }
  if (happens(random, 0.2)) add_frame(ink, size, random);
  return ink;
}

void add_clutter(cv::Mat background, int level, int spread, Random& random) {
  const auto anywhere = [&] {
    const int x = between(random, 0, background.cols);
    return cv::Point(x, between(random, -background.rows / 2, 3 * background.rows / 2));
  };
  for (int things = happens(random, 0.25) ? between(random, 1, 8) : 0; things > 0; --things) {
    const int shade = std::clamp(level + between(random, -spread, spread), 0, 255);
    const int thickness = between(random, 1, background.rows / 6 + 1);
    const cv::Point start = anywhere();
    if (happens(random, 0.5)) {
      cv::line(background, start, anywhere(), shade, thickness, cv::LINE_AA);
    } else {
      cv::circle(background, start, between(random, 2, background.rows + 2), shade, thickness, cv::LINE_AA);
    }
  }
}

Image as_photographed(Image image, Random& random) {
  if (happens(random, 0.1)) {
    const int darkest = between(random, 0, 140);
    for (std::uint8_t& pixel : image.pixels) pixel = darkest + pixel * 4 / 9;
  }
  if (!happens(random, 0.35)) return image;
  const int height = between(random, 11, 22);
  // A crowded word would be lost.
  const int width = std::max(image.width * height / image.height, image.width * 2 / 5) + 1;
  const ResizeOptions as_it_was{.width = image.width, .height = image.height};
  return resized(resized(std::move(image), {.width = width, .height = height}), as_it_was);
}

}  // namespace millstream::detail
