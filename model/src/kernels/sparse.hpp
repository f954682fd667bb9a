#pragma once

#include "lanes.hpp"

namespace millstream::kernels {

/// A CSR matrix times a dense one. One call per row of the result.
struct SparseProduct {
  const float* values;  // If null, each is 1.
  const std::int32_t* indices;
  const std::int32_t* offsets;
  const float* dense;
  float* out;

  struct Term {
    MILLSTREAM_SHARED float operator()(Index c) const { return value * row[c]; }

    float value;
    const float* row;
  };

  MILLSTREAM_SHARED Term term(Index entry, Index width) const {
    return {values == nullptr ? 1 : values[entry], dense + indices[entry] * width};
  }

  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    float* sums = out + row * lanes.width;
    lanes.each([&](Index c) { sums[c] = 0; });
    Index entry = offsets[row];
    // Four rows that are far apart in memory take little longer to fetch than one.
    for (; entry + 4 <= offsets[row + 1]; entry += 4) {
      const Term first = term(entry, lanes.width);
      const Term second = term(entry + 1, lanes.width);
      const Term third = term(entry + 2, lanes.width);
      const Term fourth = term(entry + 3, lanes.width);
      lanes.each([&](Index c) { sums[c] = sums[c] + first(c) + second(c) + third(c) + fourth(c); });
    }
    for (; entry < offsets[row + 1]; ++entry) {
      const Term only = term(entry, lanes.width);
      lanes.each([&](Index c) { sums[c] += only(c); });
    }
  }
};

/// A sparse product whose rows have so many entries that a GPU should share each among threads.
struct LongSparseProduct : SparseProduct {
  static constexpr Index least_mean_entries = 16;
  static constexpr Index depth = least_mean_entries;
};

/// One call per row of `x`. No two may go to the same row.
struct ScatterRows {
  const float* x;
  const std::int32_t* rows;
  float* out;

  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    lanes.each([&](Index c) { out[rows[row] * lanes.width + c] = x[row * lanes.width + c]; });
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
      lanes.each([&](Index c) { out[row * lanes.width + c] = 0; });
    } else {
      lanes.each([&](Index c) { out[row * lanes.width + c] = x[from + c]; });
    }
  }
};

}  // namespace millstream::kernels
