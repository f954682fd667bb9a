#include "millstream/readers/flip.hpp"

#include <algorithm>
#include <cstddef>

#include "image/geometry/scene.hpp"
#include "image/mat.hpp"
#include "image/settings.hpp"
#include "image/simd.hpp"

namespace millstream {
namespace detail {
namespace {

/// Eight RGB pixels in the opposite order, as `simd::store_twelves` takes them.
simd::Bytes eight_reversed(const std::uint8_t* pixels) {
  constexpr simd::Bytes order{13, 14, 15, 10, 11, 12, 7, 8, 9, 4, 5, 6, 0, 0, 0, 0,
                              9,  10, 11, 6,  7,  8,  3, 4, 5, 0, 1, 2, 0, 0, 0, 0};
  return simd::picked(simd::load_halves(pixels + 8, pixels), order);
}

void reverse_rgb(std::uint8_t* left, std::uint8_t* right) {
  constexpr std::ptrdiff_t eight = 24;
  // The last two blocks may overlap.
  for (; right - left >= eight; left += eight, right -= eight) {
    const simd::Bytes from_left = eight_reversed(left);
    simd::store_twelves(left, eight_reversed(right - eight));
    simd::store_twelves(right - eight, from_left);
  }
  for (; right - left > 3; left += 3, right -= 3) std::swap_ranges(left, left + 3, right - 3);
}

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
  cv::Mat pixels = detail::as_mat(image);
  for (int y = 0; y < pixels.rows; ++y) {
    std::uint8_t* const row = pixels.ptr(y);
    if (image.color == Color::gray) {
      std::reverse(row, row + pixels.cols);
    } else {
      detail::reverse_rgb(row, row + pixels.step);
    }
  }
  return image;
}

ImageTransform random_flip(double probability, ImageFields fields) {
  return detail::random_mirror("random_flip", 0, probability, std::move(fields));
}

ImageTransform random_vertical_flip(double probability, ImageFields fields) {
  return detail::random_mirror("random_vertical_flip", 1, probability, std::move(fields));
}

}  // namespace millstream
