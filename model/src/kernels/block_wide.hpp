#pragma once

#include "kernel.hpp"
#include "threads.hpp"

// Kernels with a long loop in each call, which a GPU shares out among the threads of a block. The order of
// every sum follows from the shapes alone, so results repeat exactly, though they differ from the CPU's.
namespace millstream::kernels {

/// Combines `term(i)` for each i below `count`, starting from `neutral`.
template <class Term, class Combine>
MILLSTREAM_SHARED float reduce(Index count, float neutral, const Term& term, const Combine& combine) {
  constexpr int side = 16;
  static_assert(side * side == block_threads);
  MILLSTREAM_IN_BLOCK PerThread<float> own;
  MILLSTREAM_IN_BLOCK std::array<float, side> grouped;
  together([&](int thread) {
    float value = neutral;
    for (Index i = thread; i < count; i += block_threads) value = combine(value, term(i));
    own[thread] = value;
  });
  together([&](int thread) {
    if (thread >= side) return;
    float value = neutral;
    for (int i = thread; i < block_threads; i += side) value = combine(value, own[i]);
    grouped[thread] = value;
  });
  float value = neutral;
  for (const float part : grouped) value = combine(value, part);
  return value;
}

template <class Term>
MILLSTREAM_SHARED float sum_of(Index count, const Term& term) {
  return reduce(count, 0, term, [](float a, float b) { return a + b; });
}

/// What a row's softmax needs: its highest value, and the sum of e to the power of each value less that.
struct Exponentials {
  MILLSTREAM_SHARED Exponentials(const float* row, Index count)
      : high(reduce(
            count, -INFINITY, [&](Index k) { return row[k]; },
            [](float a, float b) { return a < b ? b : a; })),
        sum(sum_of(count, [&](Index k) { return std::exp(row[k] - high); })) {}

  float high;
  float sum;
};

template <class Body>
MILLSTREAM_SHARED void for_each_together(Index count, const Body& body) {
  together([&](int thread) { Lanes{count, thread, block_threads}.each(body); });
}

/// A launch with a block for each row.
template <class K>
struct RowBlocks {
  Index count() const { return rows; }

  K kernel;
  Index rows;
  Index width;
};

template <>
struct Blocks<Softmax> : RowBlocks<Softmax> {
  MILLSTREAM_SHARED void operator()(Index row) const {
    const Index at = row * kernel.classes;
    const Exponentials all(kernel.x + at, kernel.classes);
    for_each_together(kernel.classes,
                      [&](Index k) { kernel.y[at + k] = std::exp(kernel.x[at + k] - all.high) / all.sum; });
  }
};

template <>
struct Blocks<SoftmaxGradient> : RowBlocks<SoftmaxGradient> {
  MILLSTREAM_SHARED void operator()(Index row) const {
    const Index at = row * kernel.classes;
    const float mean = sum_of(kernel.classes, [&](Index k) { return kernel.y[at + k] * kernel.dy[at + k]; });
    for_each_together(kernel.classes,
                      [&](Index k) { kernel.dx[at + k] = kernel.y[at + k] * (kernel.dy[at + k] - mean); });
  }
};

template <>
struct Blocks<LogNormalizer> : RowBlocks<LogNormalizer> {
  MILLSTREAM_SHARED void operator()(Index frame) const {
    const Exponentials all(kernel.logits + frame * kernel.classes, kernel.classes);
    for_each_together(1, [&](Index) { kernel.out[frame] = all.high + std::log(all.sum); });
  }
};

template <>
struct Blocks<CtcPaths> : RowBlocks<CtcPaths> {
  MILLSTREAM_SHARED void operator()(Index sample) const {
    if (!kernel.batch.fits(sample)) return;
    const Index states = kernel.batch.states(sample);
    for (Index t = 0; t < kernel.batch.frames; ++t)
      for_each_together(states, [&](Index s) { kernel.fill(sample, t, s); });
  }
};

/// Cuts the columns of each row of a launch into strips, with a block for each.
struct Strips {
  static constexpr int most_columns = 32;

  MILLSTREAM_SHARED Index per_row() const { return ceil_div(width, most_columns); }
  MILLSTREAM_SHARED Index row_of(Index block) const { return block / per_row(); }

  /// Takes `Count` sums down each column of a block's strip. `add(i, column, sums)` adds the terms of each i
  /// from `first` up to `end`, and `put(which, column, sum)` takes the results.
  template <class Sum, int Count, class Add, class Put>
  MILLSTREAM_SHARED void sum(Index block, Index first, Index end, const Add& add, const Put& put) const {
    const Index left = block % per_row() * most_columns;
    const auto columns = static_cast<int>(least(width - left, most_columns));
    const int groups = block_threads / columns;
    MILLSTREAM_IN_BLOCK PerThread<std::array<Sum, Count>> own;
    together([&](int thread) {
      if (thread >= groups * columns) return;
      std::array<Sum, Count> sums{};
      MILLSTREAM_UNROLL(8)
      for (Index i = first + thread / columns; i < end; i += groups)
        add(i, left + thread % columns, sums.data());
      own[thread] = sums;
    });
    together([&](int thread) {
      if (thread >= Count * columns) return;
      Sum total = 0;
      for (int group = 0; group < groups; ++group)
        total += own[group * columns + thread % columns][thread / columns];
      put(thread / columns, left + thread % columns, static_cast<float>(total));
    });
  }

  Index width;
};

template <class Terms>
struct Blocks<SumWithinParts<Terms>> {
  Index count() const { return rows * Strips{width}.per_row(); }

  MILLSTREAM_SHARED void operator()(Index block) const {
    const Strips strips{width};
    const Index part = strips.row_of(block);
    strips.sum<float, Terms::count>(
        block, part * rows_per_part, kernel.end_of(part),
        [&](Index row, Index c, float* sums) { kernel.terms.add(row * width, c, sums, 1); },
        [&](Index which, Index c, float sum) {
          kernel.parts[(part * Terms::count + which) * width + c] = sum;
        });
  }

  SumWithinParts<Terms> kernel;
  Index rows;
  Index width;
};

template <>
struct Blocks<SumAcrossParts> {
  Index count() const { return Strips{kernel.width}.per_row(); }

  MILLSTREAM_SHARED void operator()(Index block) const {
    Strips{kernel.width}.sum<double, 1>(
        block, 0, kernel.count,
        [&](Index part, Index c, double* sum) { *sum += kernel.parts[part * kernel.width + c]; },
        [&](Index, Index c, float sum) { kernel.sums[c] = sum; });
  }

  SumAcrossParts kernel;
  Index rows;
  Index width;
};

template <>
struct Blocks<LongSparseProduct> {
  Index count() const { return rows * Strips{width}.per_row(); }

  MILLSTREAM_SHARED void operator()(Index block) const {
    const Strips strips{width};
    const Index row = strips.row_of(block);
    strips.sum<float, 1>(
        block, kernel.offsets[row], kernel.offsets[row + 1],
        [&](Index entry, Index c, float* sum) { *sum += kernel.term(entry, width)(c); },
        [&](Index, Index c, float sum) { kernel.out[row * width + c] = sum; });
  }

  LongSparseProduct kernel;
  Index rows;
  Index width;
};

}  // namespace millstream::kernels
