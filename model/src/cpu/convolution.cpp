#include "cpu/convolution.hpp"

#include <algorithm>

#include "cpu/tile.hpp"

namespace millstream::detail {
namespace {

using kernels::ceil_div;

/// A tap is one weight of a filter, numbered by (row, column, channel).
Index count_taps(const Convolution& shape) { return shape.size * shape.size * shape.channels; }
Index count_panels(const Convolution& shape) { return ceil_div(shape.filters, Tile::columns); }

/// Calls `visit(filter, channel, place, index)` for each weight, where `place` is row * size + column
/// and `index` is where the weight lies in the panels.
template <class Visit>
void for_each_weight(Workers& workers, const Convolution& shape, const Visit& visit) {
  workers.for_each(count_panels(shape), count_taps(shape) * Tile::columns, [&](Index panel) {
    const Index width = std::min(Tile::columns, shape.filters - panel * Tile::columns);
    Index index = panel * count_taps(shape) * Tile::columns;
    for (Index place = 0; place < shape.size * shape.size; ++place) {
      for (Index channel = 0; channel < shape.channels; ++channel, index += Tile::columns) {
        for (Index j = 0; j < width; ++j) visit(panel * Tile::columns + j, channel, place, index + j);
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
  for (Index pixel = 0; pixel < pixels; pixel += Tile::rows) {
    Tile::Rows windows;
    for (Index i = 0; i < Tile::rows; ++i) {
      windows[i] = pixel + i < pixels ? window : strip.data;
      column = column + 1 == shape.width ? 0 : column + 1;
      window += column == 0 ? run : shape.channels;
    }
    Tile tile;
    for (Index row = 0; row < shape.size; ++row) {
      tile.add(windows, row * strip.stride, 1, panel + row * run * Tile::columns, run);
    }
    tile.store(y + pixel * shape.filters, shape.filters, std::min(Tile::rows, pixels - pixel), width, bias,
               0);
  }
}

/// Adds a strip's share of the gradient of up to 16 filters to `sums`, [taps][16].
void add_filter_gradient(const Convolution& shape, const Strip& strip, const float* dy, Index width,
                         float* sums) {
  thread_local std::vector<float> panel;
  panel.resize(strip.rows * shape.width * Tile::columns);
  pack_panel(dy, shape.filters, 1, strip.rows * shape.width, width, panel.data());

  const Index taps = count_taps(shape);
  const Index run = shape.size * shape.channels;
  for (Index first = 0; first < taps; first += Tile::rows) {
    Tile::Rows starts;
    for (Index i = 0; i < Tile::rows; ++i) {
      const Index tap = std::min(first + i, taps - 1);
      starts[i] = strip.data + tap / run * strip.stride + tap % run;
    }
    Tile tile;
    for (Index row = 0; row < strip.rows; ++row) {
      tile.add(starts, row * strip.stride, shape.channels, &panel[row * shape.width * Tile::columns],
               shape.width);
    }
    float* out = sums + first * Tile::columns;
    tile.store(out, Tile::columns, std::min(Tile::rows, taps - first), Tile::columns, out, Tile::columns);
  }
}

}  // namespace

void Convolver::forward(const Convolution& shape, const float* x, const float* filter, const float* bias,
                        float* y) {
  const Index places = shape.size * shape.size;
  panels_.assign(count_panels(shape) * count_taps(shape) * Tile::columns, 0);
  for_each_weight(*workers_, shape, [&](Index f, Index channel, Index place, Index index) {
    panels_[index] = filter[(f * shape.channels + channel) * places + place];
  });
  correlate(shape, x, bias, y);
}

/// This is the forward product with the filters turned half round, and channels and filters swapped.
void Convolver::input_gradient(const Convolution& shape, const float* dy, const float* filter, float* dx) {
  Convolution swapped = shape;
  std::swap(swapped.channels, swapped.filters);
  const Index places = shape.size * shape.size;
  panels_.assign(count_panels(swapped) * count_taps(swapped) * Tile::columns, 0);
  for_each_weight(*workers_, swapped, [&](Index channel, Index f, Index place, Index index) {
    panels_[index] = filter[(f * shape.channels + channel) * places + places - 1 - place];
  });
  correlate(swapped, dy, nullptr, dx);
}

void Convolver::correlate(const Convolution& shape, const float* x, const float* bias, float* y) {
  const Index cost = Strip::rows_per_strip(shape) * shape.width * count_taps(shape);
  workers_->for_each(shape.batch * Strip::per_image(shape), cost, [&](Index number) {
    const Strip strip(shape, x, number);
    for (Index f = 0; f < shape.filters; f += Tile::columns) {
      correlate_strip(shape, strip, &panels_[f * count_taps(shape)],
                      bias != nullptr ? bias + f : Tile::zeros.data(),
                      std::min(Tile::columns, shape.filters - f), y + strip.first_pixel * shape.filters + f);
    }
  });
}

void Convolver::filter_gradient(const Convolution& shape, const float* x, const float* dy, float* dfilter) {
  // The strips are dealt into a number of parts that does not depend on the threads, and so neither
  // does the order of any sum.
  const Index strips = shape.batch * Strip::per_image(shape);
  const Index parts = std::min<Index>(strips, 16);
  const Index part_size = count_panels(shape) * count_taps(shape) * Tile::columns;
  if (std::ssize(panels_) < parts * part_size) panels_.resize(parts * part_size);

  workers_->for_each(parts, part_size * shape.height * shape.width, [&](Index part) {
    float* sums = &panels_[part * part_size];
    std::fill_n(sums, part_size, 0.0F);
    for (Index number = part * strips / parts; number < (part + 1) * strips / parts; ++number) {
      const Strip strip(shape, x, number);
      for (Index f = 0; f < shape.filters; f += Tile::columns) {
        add_filter_gradient(shape, strip, dy + strip.first_pixel * shape.filters + f,
                            std::min(Tile::columns, shape.filters - f), sums + f * count_taps(shape));
      }
    }
  });
  workers_->for_ranges(part_size, parts, [&](Index begin, Index end) {
    for (Index part = 1; part < parts; ++part) {
      for (Index i = begin; i < end; ++i) panels_[i] += panels_[part * part_size + i];
    }
  });
  for_each_weight(*workers_, shape, [&](Index f, Index channel, Index place, Index index) {
    dfilter[(f * shape.channels + channel) * shape.size * shape.size + place] = panels_[index];
  });
}

}  // namespace millstream::detail
