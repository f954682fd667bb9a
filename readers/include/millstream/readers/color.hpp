#pragma once

#include <cstdint>
#include <string>

#include "millstream/readers/image_transform.hpp"

namespace millstream {

/// A change of colours for `adjust` and `adjusted`, as torchvision defines it. Most adjustments take an
/// amount. An amount that is a factor lies from 0 to 1,000, and 1 leaves the image unchanged.
enum class Adjustment : std::uint8_t {
  brightness,    ///< The amount is a factor: 0 gives black, and 1 the image itself.
  contrast,      ///< The amount is a factor: 0 gives the image's mean grey, and 1 the image itself.
  saturation,    ///< The amount is a factor: 0 gives the image in grey, and 1 the image itself.
  hue,           ///< The amount is a fraction of the colour circle, from -0.5 to 0.5.
  sharpness,     ///< The amount is a factor: 0 gives a slightly blurred image, and 1 the image itself.
  posterize,     ///< The amount is the number of bits to keep, from 0 to 8.
  solarize,      ///< Inverts the values that are at least the amount, which lies from 0 to 256.
  solarize_add,  ///< Adds the amount to each value below 128, as timm does.
  autocontrast,  ///< Stretches each channel to run from 0 to 255. The amount is ignored.
  equalize,      ///< Flattens each channel's histogram. The amount is ignored.
  invert,        ///< Subtracts each value from 255. The amount is ignored.
};

/// The ranges from which `color_jitter` draws its amounts. The defaults change nothing.
struct ColorJitterOptions {
  Interval brightness = {1, 1};  ///< The range of the factor, where 0 gives black.
  Interval contrast = {1, 1};    ///< The range of the factor, where 0 gives the image's mean grey.
  Interval saturation = {1, 1};  ///< The range of the factor, where 0 gives the image in grey.
  Interval hue = {0, 0};  ///< The range of the shift, as a fraction of the colour circle within -0.5 to 0.5.
};

/// The options of `gaussian_blur`. You must set the size of the kernel.
struct BlurOptions {
  int width = 0;              ///< The kernel's width in pixels, an odd number up to 999.
  int height = 0;             ///< The kernel's height in pixels, an odd number up to 999.
  Interval sigma = {0.1, 2};  ///< The range of the Gaussian's standard deviation, in pixels.
};

/// Changes the colours of one image. Throws `std::invalid_argument` if the amount is out of range.
Image adjusted(Image image, Adjustment adjustment, double amount = 0);

/// A stage that changes the colours of each image by one fixed amount.
///
///     photos | random_apply(0.2, adjust(Adjustment::solarize, 128))
ImageTransform adjust(Adjustment adjustment, double amount = 0, std::string field = detail::image_field);

/// A stage that changes each image's brightness, contrast, saturation and hue by random amounts and in a
/// random order, as torchvision's ColorJitter does.
///
///     photos | color_jitter({.brightness = {0.6, 1.4}, .hue = {-0.1, 0.1}})
ImageTransform color_jitter(const ColorJitterOptions& options, std::string field = detail::image_field);

/// A stage that makes each image grey. With `Color::rgb`, the result has three equal channels.
ImageTransform grayscale(Color color = Color::gray, std::string field = detail::image_field);

/// A stage that makes each image grey with the given probability, and keeps its number of channels.
ImageTransform random_grayscale(double probability = 0.1, std::string field = detail::image_field);

/// A stage that blurs each image by a random amount, as torchvision's GaussianBlur does. The image is
/// reflected at its edges.
ImageTransform gaussian_blur(const BlurOptions& options, std::string field = detail::image_field);

}  // namespace millstream
