#pragma once

#include "elementwise.hpp"

namespace millstream::kernels {

struct AddToRows {
  const float* x;
  const float* bias;
  float* out;

  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    const Index at = row * lanes.width;
    lanes.each([&](Index c) { out[at + c] = x[at + c] + bias[c]; });
  }
};

struct AddAndRectify : AddToRows {
  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    const Index at = row * lanes.width;
    lanes.each([&](Index c) { out[at + c] = rectify(x[at + c] + bias[c]); });
  }
};

struct AddAndSquash : AddToRows {
  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    const Index at = row * lanes.width;
    lanes.each([&](Index c) { out[at + c] = squash(x[at + c] + bias[c]); });
  }
};

/// Copies the first columns of each row of one matrix to another.
struct CopyColumns {
  const float* from;
  Index from_stride;
  float* to;
  Index to_stride;

  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    lanes.each([&](Index c) { to[row * to_stride + c] = from[row * from_stride + c]; });
  }
};

/// One call per row of the result, which is a column of `x`.
struct Transpose {
  const float* x;
  Index columns;
  float* out;

  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    lanes.each([&](Index c) { out[row * lanes.width + c] = x[c * columns + row]; });
  }
};

// Columns are summed in two steps: within parts of a fixed number of rows, then across the parts. The
// result is the same for any number of threads.
constexpr Index rows_per_part = 256;

/// One call per part, which takes `Terms::count` sums for each of its columns, laid out as [count, width].
/// `terms.add(at, c, sums, stride)` adds the terms of column c in the row that starts at `at`, each to its
/// sum.
template <class Terms>
struct SumWithinParts {
  static constexpr Index depth = rows_per_part;

  Terms terms;
  Index rows;
  float* parts;

  MILLSTREAM_SHARED Index end_of(Index part) const { return least(rows, (part + 1) * rows_per_part); }

  MILLSTREAM_SHARED void operator()(Index part, Lanes lanes) const {
    float* __restrict sums = parts + part * Terms::count * lanes.width;
    for (Index k = 0; k < Terms::count; ++k) {
      lanes.each([&](Index c) { sums[k * lanes.width + c] = 0; });
    }
    for (Index row = part * rows_per_part; row < end_of(part); ++row) {
      lanes.each([&](Index c) { terms.add(row * lanes.width, c, sums + c, lanes.width); });
    }
  }
};

/// The terms of a plain sum.
struct Values {
  static constexpr int count = 1;

  const float* x;

  MILLSTREAM_SHARED void add(Index at, Index c, float* sums, Index /*stride*/) const { *sums += x[at + c]; }
};

/// One call per column.
struct SumAcrossParts {
  const float* parts;
  Index count;
  Index width;
  float* sums;

  MILLSTREAM_SHARED void operator()(Index c) const {
    double sum = 0;
    for (Index part = 0; part < count; ++part) sum += parts[part * width + c];
    sums[c] = static_cast<float>(sum);
  }
};

}  // namespace millstream::kernels
