#include "image/geometry/warp.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <opencv2/core.hpp>
#include <type_traits>
#include <utility>
#include <vector>

#include "image/geometry/interpolate.hpp"
#include "image/mat.hpp"

namespace millstream::detail {
namespace {

/// For each pixel of the result along one axis, the source's pixel, or -1 for the fill. The steps are added
/// up as Pillow adds them, which decides the centres that fall on an edge.
std::vector<int> nearest_along(double step, double offset, int sources, int results, PaddingMode padding) {
  constexpr std::array borders{cv::BORDER_CONSTANT, cv::BORDER_REPLICATE, cv::BORDER_REFLECT_101,
                               cv::BORDER_REFLECT};
  const int border = borders.at(static_cast<std::size_t>(padding));
  // OpenCV would walk back to a far pixel one reflection at a time.
  const bool reflects = padding == PaddingMode::reflect || padding == PaddingMode::symmetric;
  const int period = std::max(2 * (padding == PaddingMode::reflect ? sources - 1 : sources), 1);
  const double start = std::floor(offset);
  double place = offset - start + step / 2;
  std::vector<int> nearest(results);
  for (int& index : nearest) {
    const auto pixel = static_cast<int>(std::clamp(start + std::floor(place), -0x1p30, 0x1p30));
    index = cv::borderInterpolate(reflects ? pixel % period : pixel, sources, border);
    place += step;
  }
  return nearest;
}

/// Where the longest stretch of columns starts and ends that are neighbours in the source too.
std::pair<std::size_t, std::size_t> longest_stretch(const std::vector<int>& columns) {
  std::pair<std::size_t, std::size_t> longest;
  for (std::size_t start = 0, x = 0; x < columns.size(); ++x) {
    if (x > start && columns[x] != columns[x - 1] + 1) start = x;
    if (columns[x] < 0) start = x + 1;
    if (x + 1 - start > longest.second - longest.first) longest = {start, x + 1};
  }
  return longest;
}

template <class Size>
void gather_upright(const std::byte* source, Extent extent, const Warp& warp, const std::byte* fill,
                    Size size, std::byte* target) {
  const auto& m = warp.matrix;
  const std::vector columns = nearest_along(m[0], m[2], extent.width, warp.canvas.width, warp.padding);
  const auto [start, end] = longest_stretch(columns);
  for (const int y : nearest_along(m[4], m[5], extent.height, warp.canvas.height, warp.padding)) {
    const std::byte* row = source + size * std::max(y, 0) * extent.width;
    const auto gather = [&](std::span<const int> places) {
      for (const int x : places) {
        std::memcpy(target, x < 0 || y < 0 ? fill : row + size * x, size);
        target += size;
      }
    };
    if (y < 0 || start == end) {
      gather(columns);
      continue;
    }
    gather(std::span(columns).first(start));
    target = std::copy_n(row + size * columns[start], size * (end - start), target);
    gather(std::span(columns).subspan(end));
  }
}

/// Places have 16 bits after the point, as Pillow's do.
template <class Size>
void gather_slanted(const std::byte* source, Extent extent, const Warp& warp, const std::byte* fill,
                    Size size, std::byte* target) {
  const auto fixed = [](double value) { return static_cast<std::int64_t>(std::floor(value * 0x1p16 + 0.5)); };
  const auto& m = warp.matrix;
  const std::int64_t across_step = fixed(m[0]);
  const std::int64_t down_step = fixed(m[3]);
  const Extent canvas = warp.canvas;
  for (int row = 0; row < canvas.height; ++row) {
    std::int64_t across = fixed(m[2] + m[0] / 2 + m[1] / 2) + row * fixed(m[1]);
    std::int64_t down = fixed(m[5] + m[3] / 2 + m[4] / 2) + row * fixed(m[4]);
    for (int column = 0; column < canvas.width; ++column, across += across_step, down += down_step) {
      const std::int64_t x = across >> 16;
      const std::int64_t y = down >> 16;
      const bool inside = x >= 0 && x < extent.width && y >= 0 && y < extent.height;
      std::memcpy(target, inside ? source + size * (y * extent.width + x) : fill, size);
      target += size;
    }
  }
}

/// Every filter then gives the source's own pixels.
bool moves_by_whole_pixels(const Warp& warp) {
  const auto& m = warp.matrix;
  return m[0] == 1 && m[1] == 0 && m[3] == 0 && m[4] == 1 && m[2] == std::floor(m[2]) &&
         m[5] == std::floor(m[5]) && warp.padding == PaddingMode::constant;
}

}  // namespace

Warp warp_of(const Plan& plan) {
  const double across = plan.region.width / plan.place.width;
  const double down = plan.region.height / plan.place.height;
  return {{across, 0, plan.region.x - across * plan.place.x, 0, down, plan.region.y - down * plan.place.y},
          plan.canvas};
}

void gather_pixels(const std::byte* source, Extent extent, const Warp& warp, std::span<const std::byte> fill,
                   std::byte* target) {
  const auto gather = [&](auto size) {
    if (warp.matrix[1] == 0 && warp.matrix[3] == 0)
      return gather_upright(source, extent, warp, fill.data(), size, target);
    gather_slanted(source, extent, warp, fill.data(), size, target);
  };
  // A copy of a constant size needs no call.
  if (fill.size() == 1) return gather(std::integral_constant<std::size_t, 1>());
  if (fill.size() == 3) return gather(std::integral_constant<std::size_t, 3>());
  gather(fill.size());
}

Image warped(const Image& image, const Warp& warp, Interpolation interpolation, Rgb fill) {
  Image result = Image::blank(warp.canvas.width, warp.canvas.height, image.color);
  if (interpolation == Interpolation::nearest || moves_by_whole_pixels(warp)) {
    gather_pixels(std::as_bytes(std::span(image.pixels)).data(), extent_of(image), warp,
                  std::as_bytes(std::span(fill).first(image.channels())),
                  std::as_writable_bytes(std::span(result.pixels)).data());
  } else {
    interpolate(as_mat(unconst(image)), warp.matrix, interpolation, fill, as_mat(result));
  }
  return result;
}

}  // namespace millstream::detail
