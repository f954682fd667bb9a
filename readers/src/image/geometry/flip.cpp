#include "millstream/readers/flip.hpp"

#include <opencv2/core.hpp>

#include "image/geometry/scene.hpp"
#include "image/mat.hpp"
#include "image/settings.hpp"

namespace millstream {
namespace detail {
namespace {

/// `axis` is 0 to exchange left and right, and 1 for top and bottom.
ImageTransform random_mirror(const char* stage, std::size_t axis, double probability, ImageFields fields) {
  check_setting(stage, "the probability", probability, 0, 1);
  const auto work = [axis, probability](Scene& scene, Random& random) {
    if (random.uniform() >= probability) return;
    Warp mirror{.canvas = scene.extent()};
    mirror.matrix.at(4 * axis) = -1;
    mirror.matrix.at(3 * axis + 2) = axis == 0 ? mirror.canvas.width : mirror.canvas.height;
    scene.move(mirror);
  };
  return {{stage, version_of(probability)}, true, std::move(fields), work};
}

}  // namespace
}  // namespace detail

Image flipped(Image image) {
  const cv::Mat pixels = detail::as_mat(image);
  cv::flip(pixels, pixels, 1);
  return image;
}

ImageTransform random_flip(double probability, ImageFields fields) {
  return detail::random_mirror("random_flip", 0, probability, std::move(fields));
}

ImageTransform random_vertical_flip(double probability, ImageFields fields) {
  return detail::random_mirror("random_vertical_flip", 1, probability, std::move(fields));
}

}  // namespace millstream
