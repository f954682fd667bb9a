#pragma once

#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <span>
#include <string>

#include "millstream/readers/image.hpp"

/// What OpenCV makes of an image file: the reference for our decoders.
inline cv::Mat reference_image(std::string bytes, millstream::Color color) {
  const cv::Mat file(1, static_cast<int>(bytes.size()), CV_8U, bytes.data());
  const bool gray = color == millstream::Color::gray;
  if (gray && bytes.starts_with("\xFF\xD8")) return cv::imdecode(file, cv::IMREAD_GRAYSCALE);
  cv::Mat image;
  cv::cvtColor(cv::imdecode(file, cv::IMREAD_COLOR), image, gray ? cv::COLOR_BGR2GRAY : cv::COLOR_BGR2RGB);
  return image;
}

/// An 8-bit file that may have alpha, in RGB over a background.
inline cv::Mat reference_over(std::string bytes, millstream::Rgb background) {
  const cv::Mat stored =
      cv::imdecode(cv::Mat(1, static_cast<int>(bytes.size()), CV_8U, bytes.data()), cv::IMREAD_UNCHANGED);
  cv::Mat3b image = reference_image(bytes, millstream::Color::rgb);
  if (stored.channels() != 4) return image;
  for (int i = 0; i < static_cast<int>(image.total()); ++i) {
    const double alpha = stored.at<cv::Vec4b>(i)[3] / 255.0;
    for (int channel = 0; channel < 3; ++channel)
      image(i)[channel] = cvRound(alpha * image(i)[channel] + (1 - alpha) * background[channel]);
  }
  return image;
}

/// In grey levels; 256 if the sizes differ.
inline double largest_difference(std::span<const std::uint8_t> pixels, const cv::Mat& reference) {
  if (pixels.size() != reference.total() * reference.channels()) return 256;
  const cv::Mat row(std::vector(pixels.begin(), pixels.end()), true);
  return cv::norm(row.reshape(1, 1), reference.reshape(1, 1), cv::NORM_INF);
}

/// A seeded picture with both smooth and sharp parts, in the format of `extension`.
inline std::string picture(const std::string& extension, int width, int height, int type = CV_8UC3,
                           const std::vector<int>& settings = {}) {
  cv::Mat coarse(height / 3 + 1, width / 3 + 1, type);
  cv::RNG(width * 1000 + height).fill(coarse, cv::RNG::UNIFORM, 0, coarse.depth() == CV_8U ? 256 : 65536);
  cv::Mat image;
  cv::resize(coarse, image, {width, height});
  std::vector<std::uint8_t> bytes;
  cv::imencode(extension, image, bytes, settings);
  return {bytes.begin(), bytes.end()};
}
