#include "convolution.hpp"

#include <algorithm>
#include <vector>

#include "panels.hpp"
#include "parts.hpp"
#include "tile.hpp"
#include "winograd.hpp"

namespace millstream::detail {
namespace {

using kernels::ceil_div;

/// A tap is one weight of a filter, numbered by (row, column, channel).
Index count_taps(const Convolution& shape) { return shape.size * shape.size * shape.channels; }
Index count_panels(const Convolution& shape) { return ceil_div(shape.filters, panel_width); }
Index size_of_panels(const Convolution& shape) {
  return count_panels(shape) * count_taps(shape) * panel_width;
}

/// Calls `visit(filter, channel, place, index)` for each weight, where `place` is row * size + column
/// and `index` is where the weight lies in the panels.
template <class Visit>
void for_each_weight(Workers& workers, const Convolution& shape, const Visit& visit) {
  workers.for_each(count_panels(shape), count_taps(shape) * panel_width, [&](Index panel) {
    const Index width = std::min(panel_width, shape.filters - panel * panel_width);
    Index index = panel * count_taps(shape) * panel_width;
    for (Index place = 0; place < shape.size * shape.size; ++place) {
      for (Index channel = 0; channel < shape.channels; ++channel, index += panel_width) {
        for (Index j = 0; j < width; ++j) visit(panel * panel_width + j, channel, place, index + j);
      }
    }
  });
}

/// Some rows of one image with their border, few enough to stay in the second-level cache.
class Strip {
 public:
  static Index rows_per_strip(const Convolution& shape) {
    constexpr Index pixels = 512;
    return ceil_div(shape.height, ceil_div(shape.height * shape.width, pixels));
  }
  static Index per_image(const Convolution& shape) { return ceil_div(shape.height, rows_per_strip(shape)); }

  Strip(const Convolution& shape, const float* images, Index number)
      : stride((shape.width + shape.size - 1) * shape.channels) {
    const Index image = number / per_image(shape);
    const Index top = number % per_image(shape) * rows_per_strip(shape);
    rows = std::min(rows_per_strip(shape), shape.height - top);
    first_pixel = (image * shape.height + top) * shape.width;

    thread_local std::vector<float> copy;
    copy.assign((rows + shape.size - 1) * stride, 0);
    const Index border = shape.size / 2;
    const Index length = shape.width * shape.channels;
    for (Index y = std::max<Index>(0, top - border); y < std::min(shape.height, top + rows + border); ++y) {
      std::copy_n(images + (image * shape.height + y) * length, length,
                  &copy[(y - top + border) * stride + border * shape.channels]);
    }
    data = copy.data();
  }

  Index stride;
  Index rows;
  Index first_pixel;
  const float* data;  // Valid until this thread makes another strip.
};

void correlate_strip(const Convolution& shape, const Strip& strip, const float* panel, const float* bias,
                     Index width, float* y) {
  const Index pixels = strip.rows * shape.width;
  const Index run = shape.size * shape.channels;
  const float* window = strip.data;
  Index column = 0;
  for_tiles(0, pixels, [&](auto tile, Index pixel) MILLSTREAM_INLINE {
    typename decltype(tile)::Rows windows;
    for (const float*& start : windows) {
      start = window;
      column = column + 1 == shape.width ? 0 : column + 1;
      window += column == 0 ? run : shape.channels;
    }
    for (Index row = 0; row < shape.size; ++row)
      tile.add(windows, row * strip.stride, 1, panel + row * run * panel_width, run);
    tile.write(y + pixel * shape.filters, shape.filters, width, bias);
  });
}

/// Adds a strip's share of the gradient of up to 16 filters to `sums`, [taps][16].
void add_filter_gradient(const Convolution& shape, const Strip& strip, const float* dy, Index width,
                         float* sums) {
  thread_local std::vector<float> panel;
  panel.resize(strip.rows * shape.width * panel_width);
  pack_panels({dy, strip.rows * shape.width, width, shape.filters}, panel.data());

  const Index taps = count_taps(shape);
  const Index run = shape.size * shape.channels;
  for_tiles(0, taps, [&](auto tile, Index first) MILLSTREAM_INLINE {
    typename decltype(tile)::Rows starts;
    for (Index tap = first; const float*& start : starts) {
      start = strip.data + tap / run * strip.stride + tap % run;
      ++tap;
    }
    for (Index row = 0; row < strip.rows; ++row) {
      tile.add(starts, row * strip.stride, shape.channels, &panel[row * shape.width * panel_width],
               shape.width);
    }
    float* out = sums + first * panel_width;
    tile.write(out, panel_width, panel_width, out, panel_width);
  });
}

const float* direct_filter_gradient(Workers& workers, Buffer& memory, const Convolution& shape,
                                    const float* x, const float* dy) {
  const Index strips = shape.batch * Strip::per_image(shape);
  return sum_by_parts(
      workers, memory, strips, 1, size_of_panels(shape), [&](Index first, Index end, float* sums) {
        std::fill_n(sums, size_of_panels(shape), 0.0F);
        for (Index number = first; number < end; ++number) {
          const Strip strip(shape, x, number);
          for (Index f = 0; f < shape.filters; f += panel_width) {
            add_filter_gradient(shape, strip, dy + strip.first_pixel * shape.filters + f,
                                std::min(panel_width, shape.filters - f), sums + f * count_taps(shape));
          }
        }
      });
}

}  // namespace

void Convolver::forward(const Convolution& shape, const float* x, const float* filter, const float* bias,
                        float* y) {
  const Index places = shape.size * shape.size;
  float* panels = empty_panels(shape);
  for_each_weight(*workers_, shape, [&](Index f, Index channel, Index place, Index index) {
    panels[index] = filter[(f * shape.channels + channel) * places + place];
  });
  correlate(shape, x, panels, bias, y);
}

/// This is the forward product with the filters turned half round, and channels and filters swapped.
void Convolver::input_gradient(const Convolution& shape, const float* dy, const float* filter, float* dx) {
  Convolution swapped = shape;
  std::swap(swapped.channels, swapped.filters);
  const Index places = shape.size * shape.size;
  float* panels = empty_panels(swapped);
  for_each_weight(*workers_, swapped, [&](Index channel, Index f, Index place, Index index) {
    panels[index] = filter[(f * shape.channels + channel) * places + places - 1 - place];
  });
  correlate(swapped, dy, panels, nullptr, dx);
}

/// The columns that no filter fills are zero.
float* Convolver::empty_panels(const Convolution& shape) {
  float* panels = panels_.reserve(size_of_panels(shape));
  if (shape.filters % panel_width != 0) std::fill_n(panels, size_of_panels(shape), 0.0F);
  return panels;
}

void Convolver::correlate(const Convolution& shape, const float* x, const float* panels, const float* bias,
                          float* y) {
  if (winograd::suits(shape)) return winograd::correlate(*workers_, transformed_, shape, x, panels, bias, y);
  const Index cost = Strip::rows_per_strip(shape) * shape.width * count_taps(shape);
  workers_->for_each(shape.batch * Strip::per_image(shape), cost, [&](Index number) {
    const Strip strip(shape, x, number);
    for (Index f = 0; f < shape.filters; f += panel_width) {
      correlate_strip(shape, strip, panels + f * count_taps(shape), bias != nullptr ? bias + f : nullptr,
                      std::min(panel_width, shape.filters - f), y + strip.first_pixel * shape.filters + f);
    }
  });
}

void Convolver::filter_gradient(const Convolution& shape, const float* x, const float* dy, float* dfilter) {
  const auto sum = winograd::suits(shape) ? winograd::filter_gradient : direct_filter_gradient;
  const float* panels = sum(*workers_, panels_, shape, x, dy);
  for_each_weight(*workers_, shape, [&](Index f, Index channel, Index place, Index index) {
    dfilter[(f * shape.channels + channel) * shape.size * shape.size + place] = panels[index];
  });
}

}  // namespace millstream::detail
