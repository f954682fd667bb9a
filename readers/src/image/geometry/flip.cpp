#include "millstream/readers/flip.hpp"

#include <opencv2/core.hpp>

#include "image/mat.hpp"

namespace millstream {

Image flipped(Image image) {
  const cv::Mat pixels = detail::as_mat(image);
  cv::flip(pixels, pixels, 1);
  return image;
}

}  // namespace millstream
