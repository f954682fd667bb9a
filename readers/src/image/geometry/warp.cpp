#include "image/geometry/warp.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <opencv2/core.hpp>
#include <type_traits>
#include <vector>

#include "image/mat.hpp"

namespace millstream::detail {
namespace {

/// For each pixel of the result along one axis, the source's pixel, or -1 for the fill. The steps are added
/// up as Pillow adds them, which decides the centres that fall on an edge.
std::vector<int> nearest_along(double step, double offset, int sources, int results, PaddingMode padding) {
  constexpr std::array borders{cv::BORDER_CONSTANT, cv::BORDER_REPLICATE, cv::BORDER_REFLECT_101,
                               cv::BORDER_REFLECT};
  const int border = borders.at(static_cast<std::size_t>(padding));
  const double start = std::floor(offset);
  double place = offset - start + step / 2;
  std::vector<int> nearest(results);
  for (int& index : nearest) {
    const auto pixel = static_cast<int>(std::clamp(start + std::floor(place), -0x1p30, 0x1p30));
    index = cv::borderInterpolate(pixel, sources, border);
    place += step;
  }
  return nearest;
}

template <class Size>
void gather_upright(const std::byte* source, Extent extent, const Warp& warp, const std::byte* fill,
                    Size size, std::byte* target) {
  const auto& m = warp.matrix;
  const std::vector columns = nearest_along(m[0], m[2], extent.width, warp.canvas.width, warp.padding);
  for (const int y : nearest_along(m[4], m[5], extent.height, warp.canvas.height, warp.padding)) {
    const std::byte* row = source + size * std::max(y, 0) * extent.width;
    for (const int x : columns) {
      std::memcpy(target, x < 0 || y < 0 ? fill : row + size * x, size);
      target += size;
    }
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

/// One pixel's channels, and a spare lane.
using PixelLanes = float __attribute__((vector_size(16)));

/// The value at `share` of the way between the middle two of `Reach` * 2 neighbours.
template <int Reach, class Neighbour>
PixelLanes between_neighbours(const Neighbour& at, float share) {
  const PixelLanes left = at(0);
  const PixelLanes right = at(1);
  if constexpr (Reach == 1) {
    return left + (right - left) * share;
  } else {  // Keys's cubic with a = -1, which Pillow uses for warps.
    const PixelLanes outer = at(2) - at(-1);
    const PixelLanes slope = right - at(-1);
    const PixelLanes third = outer + left - right;
    return left + share * (slope + share * (right - left - slope - third + share * third));
  }
}

/// Where the pixels of one row of the result lie along one axis of a source that has a frame of `reach`.
/// Finding these for a whole row at once lets the compiler vectorise it.
struct RowPlaces {
  explicit RowPlaces(int width) : pixels(width), shares(width) {}

  void find(double step, double of_row, double offset, int sources, int reach) {
    const auto width = static_cast<int>(pixels.size());
    for (int column = 0; column < width; ++column) {
      const double place = step * (column + 0.5) + of_row + offset;
      const double framed = std::min(std::max(place, 0.0), 1.0 * sources) + reach - 0.5;
      const auto pixel = static_cast<int>(framed);
      shares[column] = static_cast<float>(framed - pixel);
      pixels[column] = pixel | -static_cast<int>(place < 0) | -static_cast<int>(place >= sources);
    }
  }

  std::vector<int> pixels;    ///< The neighbour before the place, or -1 outside the source.
  std::vector<float> shares;  ///< How far the place is from there to the next neighbour.
};

template <int Reach>
void interpolate_warp(const cv::Mat& source, const Warp& warp, Rgb fill, std::uint8_t* target) {
  // With its edge repeated, the source has every neighbour, and room for the spare lanes.
  cv::Mat framed;
  cv::copyMakeBorder(source, framed, Reach, Reach, Reach, Reach + 3, cv::BORDER_REPLICATE);
  framed.convertTo(framed, CV_32F);
  const std::ptrdiff_t channels = source.channels();
  const std::ptrdiff_t stride = framed.cols * channels;
  const auto* const values = framed.ptr<float>();
  const auto m = warp.matrix;
  const int width = warp.canvas.width;
  const PixelLanes outside{static_cast<float>(fill[0]), static_cast<float>(fill[1]),
                           static_cast<float>(fill[2])};

  RowPlaces x(width);
  RowPlaces y(width);
  const auto sample = [&](int column) {
    const float* const first = values + y.pixels[column] * stride + x.pixels[column] * channels;
    const auto along_row = [&](int down) {
      const auto pixel = [&](int across) {
        PixelLanes lanes;
        std::memcpy(&lanes, first + down * stride + across * channels, sizeof lanes);
        return lanes;
      };
      return between_neighbours<Reach>(pixel, x.shares[column]);
    };
    return between_neighbours<Reach>(along_row, y.shares[column]);
  };
  const std::ptrdiff_t length = width * channels;
  std::vector<float> blended(length + 3);
  float* const levels = blended.data();
  for (int row = 0; row < warp.canvas.height; ++row, target += length) {
    x.find(m[0], m[1] * (row + 0.5), m[2], source.cols, Reach);
    y.find(m[3], m[4] * (row + 0.5), m[5], source.rows, Reach);
    for (int column = 0; column < width; ++column) {
      const PixelLanes lanes = x.pixels[column] < 0 || y.pixels[column] < 0 ? outside : sample(column);
      std::memcpy(levels + column * channels, &lanes, sizeof lanes);
    }
    for (std::ptrdiff_t i = 0; i < length; ++i) target[i] = std::clamp(static_cast<int>(levels[i]), 0, 255);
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
  } else if (interpolation == Interpolation::linear) {
    interpolate_warp<1>(as_mat(unconst(image)), warp, fill, result.pixels.data());
  } else {
    interpolate_warp<2>(as_mat(unconst(image)), warp, fill, result.pixels.data());
  }
  return result;
}

}  // namespace millstream::detail
