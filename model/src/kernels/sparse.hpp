#pragma once

#include "kernels/lanes.hpp"

namespace millstream::kernels {

/// A CSR matrix times a dense one. One call per row of the result.
struct SparseProduct {
  const float* values;  // If null, each is 1.
  const std::int32_t* indices;
  const std::int32_t* offsets;
  const float* dense;
  float* out;

  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    float* __restrict sums = out + row * lanes.width;
    for (const Index c : lanes) sums[c] = 0;
    for (Index entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
      const float* term = dense + indices[entry] * lanes.width;
      const float value = values == nullptr ? 1 : values[entry];
      for (const Index c : lanes) sums[c] += value * term[c];
    }
  }
};

/// One call per row of `x`. No two may go to the same row.
struct ScatterRows {
  const float* x;
  const std::int32_t* rows;
  float* out;

  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    for (const Index c : lanes) out[rows[row] * lanes.width + c] = x[row * lanes.width + c];
  }
};

/// One call per row of the result.
struct GatherRows {
  const float* x;
  const std::int32_t* rows;
  float* out;

  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    const Index from = rows[row] * lanes.width;
    if (from < 0) {
      for (const Index c : lanes) out[row * lanes.width + c] = 0;
    } else {
      for (const Index c : lanes) out[row * lanes.width + c] = x[from + c];
    }
  }
};

}  // namespace millstream::kernels
