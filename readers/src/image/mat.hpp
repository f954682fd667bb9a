#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>

#include "image/extent.hpp"
#include "millstream/readers/detail/plan.hpp"
#include "millstream/readers/image.hpp"

namespace millstream::detail {

/// Throws std::invalid_argument, naming the stage, if an image of this size would have no pixels or too many.
void check_target(const char* stage, int width, int height);

/// Throws std::invalid_argument if the fields of a hand-made image disagree.
inline void check_image(const Image& image) {
  require(image.width > 0 && image.height > 0 &&
              image.pixels.size() == static_cast<std::size_t>(image.width) * image.height * image.channels(),
          "the image's pixels do not match its width, height and colour");
}

/// The image's own pixels, as OpenCV sees them.
inline cv::Mat as_mat(Image& image) {
  check_image(image);
  return {image.height, image.width, CV_8UC(image.channels()), image.pixels.data()};
}

}  // namespace millstream::detail
