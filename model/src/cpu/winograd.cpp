#include "winograd.hpp"

#include <algorithm>

#include "parts.hpp"
#include "winograd_transforms.hpp"

// Images are cut into patches of 4 x 4 results, each from 6 x 6 inputs. Once transformed, each of a patch's
// 36 points is a matrix product of its own, of patches by channels and channels by filters.
namespace millstream::detail::winograd {
namespace {

using kernels::ceil_div;

constexpr Index points = 36;
constexpr Index most_patches = 48;

/// Sixteen channels of some transformed patches are [points][patches][16]. The spare row keeps the points
/// out of each other's cache sets.
constexpr Index point_stride = (most_patches + 1) * panel_width;
constexpr Index group_size = points * point_stride;

Index count_patches(const Convolution& shape) {
  return shape.batch * ceil_div(shape.height, 4) * ceil_div(shape.width, 4);
}

/// Up to `most_patches` in a row, of images with a given number of channels.
class Patches {
 public:
  Patches(const Convolution& shape, Index first, Index end)
      : height_(shape.height), width_(shape.width), count_(end - first) {
    const Index across = ceil_div(width_, 4);
    const Index down = ceil_div(height_, 4);
    Corner corner{first / across / down, first / across % down * 4, first % across * 4};
    for (Index i = 0; i < count_; ++i) {
      corners_[i] = corner;
      corner.left += 4;
      if (corner.left >= width_) corner = {corner.image, corner.top + 4, 0};
      if (corner.top >= height_) corner = {corner.image + 1, 0, 0};
    }
  }

  Index count() const { return count_; }

  /// Fills `groups` with the transforms of the first `taken` channels. Outside the image there are zeros.
  template <std::size_t Size>
  [[gnu::always_inline]] void gather(Line<6> (&transform)(const Line<Size>&), const float* images,
                                     Index channels, Index taken, float* groups) const {
    for_each<Size>(
        channels, taken, [&](Index patch, Index c, Index at, const auto& inside) MILLSTREAM_INLINE {
          float* out = groups + c / panel_width * group_size + patch * panel_width + c % panel_width;
          const Index line = width_ * channels;
          both_ways(
              transform,
              [=](Index i, Index j) MILLSTREAM_INLINE {
                return inside(i, j) ? load(images + (at + i * line + j * channels)) : Vector{};
              },
              [=](Index i, Index j, Vector value)
                  MILLSTREAM_INLINE { store(out + (6 * i + j) * point_stride, value); });
        });
  }

  /// Turns one group into the first sixteen channels of the images.
  void scatter(const float* group, const float* bias, Index channels, float* images) const {
    for_each<4>(
        channels, panel_width, [&](Index patch, Index c, Index at, const auto& inside) MILLSTREAM_INLINE {
          const float* in = group + patch * panel_width + c;
          const Index line = width_ * channels;
          const Vector shift = bias != nullptr ? load(bias + c) : Vector{};
          both_ways(
              to_output,
              [=](Index i, Index j) MILLSTREAM_INLINE { return load(in + (6 * i + j) * point_stride); },
              [=](Index i, Index j, Vector value) MILLSTREAM_INLINE {
                if (inside(i, j)) store(images + (at + i * line + j * channels), value + shift);
              });
        });
  }

 private:
  struct Corner {
    Index image;
    Index top;
    Index left;
  };

  /// Calls `visit(patch, channel, place, inside)` for each vector of channels of the square of `Size` around
  /// each patch. `inside(row, column)` tells whether a pixel of that square is in the image.
  template <Index Size, class Visit>
  [[gnu::always_inline]] void for_each(Index channels, Index taken, const Visit& visit) const {
    for (Index patch = 0; patch < count_; ++patch) {
      const Index top = corners_[patch].top - (Size - 4) / 2;
      const Index left = corners_[patch].left - (Size - 4) / 2;
      const Index at = ((corners_[patch].image * height_ + top) * width_ + left) * channels;
      const Index rows = height_ - top;
      const Index columns = width_ - left;
      const auto visit_all = [&](const auto& inside) MILLSTREAM_INLINE {
        for (Index c = 0; c < taken; c += vector_width) visit(patch, c, at + c, inside);
      };
      if (top >= 0 && left >= 0 && rows >= Size && columns >= Size) {
        visit_all([](Index, Index) { return true; });
      } else {
        visit_all([=](Index i, Index j) {
          return (i > 0 || top >= 0) && (j > 0 || left >= 0) && i < rows && j < columns;
        });
      }
    }
  }

  Index height_;
  Index width_;
  Index count_;
  std::array<Corner, most_patches> corners_;
};

/// Transforms panels of filters, from [In * In][channels][16] to [Out * Out][channels][16].
template <std::size_t In, std::size_t Out>
[[gnu::always_inline]] inline void transform_panel(Line<Out> (&transform)(const Line<In>&), Index channels,
                                                   const float* from, Index from_stride, float* to,
                                                   Index to_stride) {
  for (Index at = 0; at < channels * panel_width; at += vector_width) {
    both_ways(
        transform,
        [=](Index i, Index j)
            MILLSTREAM_INLINE { return load(from + (i * Index{In} + j) * from_stride + at); },
        [=](Index i, Index j, Vector value)
            MILLSTREAM_INLINE { store(to + (i * Index{Out} + j) * to_stride + at, value); });
  }
}

/// Between the points of a transformed panel, again with a spare row.
Index panel_stride(const Convolution& shape) { return (shape.channels + 1) * panel_width; }

// The next three are not inlined, so that profiles tell them apart.

/// A group for each sixteen channels of the input, after one for sixteen of the output.
[[gnu::noinline]] float* transformed_input(const Convolution& shape, const Patches& patches, const float* x) {
  thread_local Buffer memory;
  float* groups = memory.reserve((shape.channels / panel_width + 1) * group_size);
  patches.gather(from_input, x, shape.channels, shape.channels, groups + group_size);
  return groups;
}

[[gnu::noinline]] void multiply_points(const Convolution& shape, Index patches, const float* inputs,
                                       const float* panel, float* outputs) {
  const Index channels = shape.channels;
  for (Index at = 0; at < group_size; at += point_stride, panel += panel_stride(shape)) {
    for_tiles(0, patches, [=](auto tile, Index patch) MILLSTREAM_INLINE {
      for (Index c = 0; c < channels; c += panel_width) {
        const float* first = inputs + c / panel_width * group_size + at + patch * panel_width;
        tile.add_even(first, panel_width, 1, panel + c * panel_width, panel_width);
      }
      tile.write(outputs + at + patch * panel_width, panel_width);
    });
  }
}

[[gnu::noinline]] void sum_over_patches(const Convolution& shape, Index patches, const float* inputs,
                                        const float* outputs, bool accumulate, float* panel) {
  for (Index at = 0; at < group_size; at += point_stride, panel += panel_stride(shape)) {
    for (Index c = 0; c < shape.channels; c += panel_width) {
      for_tiles(0, panel_width, [=](auto tile, Index row) MILLSTREAM_INLINE {
        tile.add_even(inputs + c / panel_width * group_size + at + row, 1, panel_width, outputs + at,
                      patches);
        float* sums = panel + (c + row) * panel_width;
        tile.write(sums, panel_width, panel_width, accumulate ? sums : nullptr, panel_width);
      });
    }
  }
}

}  // namespace

bool suits(const Convolution& shape) {
  return shape.size == 3 && shape.channels % panel_width == 0 && shape.filters % panel_width == 0;
}

void correlate(Workers& workers, Buffer& memory, const Convolution& shape, const float* x,
               const float* panels, const float* bias, float* y) {
  const Index panel_count = shape.filters / panel_width;
  const Index panel_size = points * panel_stride(shape);
  float* transformed = memory.reserve(panel_count * panel_size);
  workers.for_each(panel_count, panel_size, [&](Index panel) {
    const Index stride = shape.channels * panel_width;
    transform_panel(from_filter, shape.channels, panels + panel * 9 * stride, stride,
                    transformed + panel * panel_size, panel_stride(shape));
  });

  constexpr Index block = most_patches / 2;
  const Index total = count_patches(shape);
  workers.for_each(ceil_div(total, block), block * panel_size, [&](Index number) {
    const Patches patches(shape, number * block, std::min(total, (number + 1) * block));
    float* groups = transformed_input(shape, patches, x);
    for (Index f = 0; f < shape.filters; f += panel_width) {
      multiply_points(shape, patches.count(), groups + group_size, transformed + f / panel_width * panel_size,
                      groups);
      patches.scatter(groups, bias != nullptr ? bias + f : nullptr, shape.filters, y + f);
    }
  });
}

const float* filter_gradient(Workers& workers, Buffer& memory, const Convolution& shape, const float* x,
                             const float* dy) {
  const Index panel_size = points * panel_stride(shape);
  const auto sum_part = [&](Index first, Index end, float* panels) {
    thread_local Buffer own;
    float* transformed = own.reserve(shape.filters / panel_width * panel_size);
    const Index blocks = ceil_div(end - first, most_patches);
    for (Index block = 0; block < blocks; ++block) {
      const Patches patches(shape, first + block * (end - first) / blocks,
                            first + (block + 1) * (end - first) / blocks);
      float* groups = transformed_input(shape, patches, x);
      for (Index f = 0; f < shape.filters; f += panel_width) {
        float* sums = transformed + f / panel_width * panel_size;
        patches.gather(from_output, dy + f, shape.filters, panel_width, groups);
        sum_over_patches(shape, patches.count(), groups + group_size, groups, block > 0, sums);
        if (block + 1 < blocks) continue;
        transform_panel(to_filter, shape.channels, sums, panel_stride(shape), panels + f * 9 * shape.channels,
                        shape.channels * panel_width);
      }
    }
  };
  constexpr Index least_patches = 40;  // Enough to pay for transforming a part's sums.
  return sum_by_parts(workers, memory, count_patches(shape), least_patches,
                      9 * shape.channels * shape.filters, sum_part);
}

}  // namespace millstream::detail::winograd
