#include "millstream/readers/image.hpp"

#include <fmt/format.h>

#include <opencv2/imgproc.hpp>

#include "image/codecs/codecs.hpp"
#include "image/mat.hpp"
#include "millstream/pipeline/detail/files.hpp"

namespace millstream {

void detail::check_target(const char* stage, int width, int height) {
  if (width < 1 || height < 1)
    throw std::invalid_argument(fmt::format("{}: the width and the height must be at least 1", stage));
  if (width > Image::most_pixels / height)
    throw std::invalid_argument(fmt::format("{}: the size is over the limit of 2^28 pixels", stage));
}

Image Image::blank(std::int64_t width, std::int64_t height, Color color) {
  const detail::Extent extent = detail::checked_extent(width, height);
  Image image{extent.width, extent.height, color};
  image.pixels.resize(width * height * image.channels());
  return image;
}

Image converted(Image image, Color color) {
  if (image.color == color) return image;
  Image result = Image::blank(image.width, image.height, color);
  cv::cvtColor(detail::as_mat(image), detail::as_mat(result),
               color == Color::gray ? cv::COLOR_RGB2GRAY : cv::COLOR_GRAY2RGB);
  return result;
}

void save_png(const std::filesystem::path& path, const Image& image) {
  detail::replace_file(path, encode_png(image), detail::Sync::no);
}

}  // namespace millstream
