#include "millstream/readers/resize.hpp"

#include <array>
#include <opencv2/imgproc.hpp>

#include "mat.hpp"

namespace millstream {

void ResizeOptions::check() const {
  detail::require(width > 0 && height > 0, "resize: the width and the height must be at least 1");
  detail::require(width <= Image::most_pixels / height, "resize: the size is over the limit of 2^28 pixels");
}

Image resized(Image image, const ResizeOptions& options) {
  options.check();
  if (image.width == options.width && image.height == options.height) return image;
  constexpr std::array filters{cv::INTER_LINEAR, cv::INTER_CUBIC, cv::INTER_AREA};
  Image result = Image::blank(options.width, options.height, image.color);
  cv::resize(detail::as_mat(image), detail::as_mat(result), {options.width, options.height}, 0, 0,
             filters.at(static_cast<std::size_t>(options.interpolation)));
  return result;
}

}  // namespace millstream
