#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "millstream/datasets/ocr.hpp"

namespace millstream {

std::int64_t line_width(std::int64_t width, std::int64_t height, int scaled) {
  const std::int64_t widest = std::int64_t{widest_line} * scaled;
  const auto exact = std::max<std::int64_t>(
      {(2 * width * scaled + height) / (2 * std::max<std::int64_t>(height, 1)), scaled / 2, 4});
  if (exact >= widest) return exact;
  const auto step =
      static_cast<std::int64_t>(std::max<std::uint64_t>(std::bit_floor<std::uint64_t>(exact) / 8, 4));
  return std::min((exact + step / 2) / step * step, widest);
}

std::vector<std::size_t> line_widths(int height) {
  std::set<std::size_t> widths;
  for (int width = 1; width <= widest_line * height; ++width)
    widths.insert(line_width(width, height, height));
  return {widths.begin(), widths.end()};
}

Image resized_for_ocr(Image image, const ResizeOptions& size) {
  ResizeOptions own = size;
  if (size.width == 0) {
    const std::int64_t width = line_width(image.width, image.height, size.height);
    if (width * size.height > Image::most_pixels)
      throw Error("the line is too long: at the model's height it would have over 2^28 pixels");
    own.width = static_cast<int>(width);
  }
  return resized(converted(std::move(image), Color::gray), own);
}

}  // namespace millstream
