#include "millstream/readers/image.hpp"

#include <fmt/core.h>

#include <opencv2/imgproc.hpp>

#include "codecs/codecs.hpp"
#include "mat.hpp"
#include "millstream/pipeline/detail/files.hpp"

namespace millstream {

Image Image::blank(std::int64_t width, std::int64_t height, Color color) {
  if (width <= 0 || height <= 0) throw Error(fmt::format("an image of {}x{} has no pixels", width, height));
  if (width > most_pixels / height) {
    throw Error(fmt::format("an image of {}x{} is over the limit of {} pixels", width, height, most_pixels));
  }
  Image image{static_cast<int>(width), static_cast<int>(height), color};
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
  detail::check_image(image);
  detail::replace_file(path, detail::encode_png(image), detail::Sync::no);
}

}  // namespace millstream
