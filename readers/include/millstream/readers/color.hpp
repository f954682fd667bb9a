#pragma once

#include <cstdint>
#include <string>

#include "millstream/readers/image_transform.hpp"

namespace millstream {

/// A change of colours, with the meaning that torchvision gives it. Each comment says what its amount is.
enum class Adjustment : std::uint8_t {
  brightness,    ///< A factor: 0 gives black, and 1 the image itself.
  contrast,      ///< A factor: 0 gives the mean grey.
  saturation,    ///< A factor: 0 gives the image in grey.
  hue,           ///< A share of the colour circle, from -0.5 to 0.5.
  sharpness,     ///< A factor: 0 gives a slightly blurred image.
  posterize,     ///< The number of bits to keep, from 0 to 8.
  solarize,      ///< The level from which values are inverted.
  solarize_add,  ///< The levels to add to each value below 128, as in timm.
  autocontrast,  ///< It has no amount. Each channel is stretched to run from 0 to 255.
  equalize,      ///< It has no amount. Each channel's histogram is flattened.
  invert,        ///< It has no amount.
};

/// The amounts to draw for each Adjustment. The defaults change nothing.
struct ColorJitterOptions {
  Interval brightness = {1, 1};
  Interval contrast = {1, 1};
  Interval saturation = {1, 1};
  Interval hue = {0, 0};
};

struct BlurOptions {
  int width = 0;              ///< Of the kernel; it must be odd.
  int height = 0;             ///< Of the kernel; it must be odd.
  Interval sigma = {0.1, 2};  ///< The Gaussian's deviation, in pixels.
};

/// Adjusts one image. Throws std::invalid_argument if the amount is out of range.
Image adjusted(Image image, Adjustment adjustment, double amount = 0);

/// Adjusts each image by one fixed amount.
///
///     photos | random_apply(0.2, adjust(Adjustment::solarize, 128))
ImageTransform adjust(Adjustment adjustment, double amount = 0, std::string field = detail::image_field);

/// Makes four adjustments of random amounts in a random order, as torchvision's ColorJitter does.
///
///     photos | color_jitter({.brightness = {0.6, 1.4}, .hue = {-0.1, 0.1}})
ImageTransform color_jitter(const ColorJitterOptions& options, std::string field = detail::image_field);

/// Makes each image grey. With Color::rgb, the result has three equal channels.
ImageTransform grayscale(Color color = Color::gray, std::string field = detail::image_field);

/// Makes an image grey with the given probability, and keeps its number of channels.
ImageTransform random_grayscale(double probability = 0.1, std::string field = detail::image_field);

/// Blurs each image by a random deviation, as torchvision's GaussianBlur does. The edges are reflected.
ImageTransform gaussian_blur(const BlurOptions& options, std::string field = detail::image_field);

}  // namespace millstream
