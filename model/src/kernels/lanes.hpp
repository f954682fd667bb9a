#pragma once

#include <cstdint>

// Kernels are plain structs of pointers and numbers, and their arithmetic is written once for any device.
#ifdef __CUDACC__
#define MILLSTREAM_SHARED __host__ __device__
#else
#define MILLSTREAM_SHARED
#endif

namespace millstream::kernels {

using Index = std::int64_t;

MILLSTREAM_SHARED inline Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
MILLSTREAM_SHARED inline Index least(Index a, Index b) { return a < b ? a : b; }

/// The columns of a row that one call handles. A CPU thread takes them all, in a loop that vectorises;
/// many threads may also share a row, each taking every `step`th. So a call touches only its own columns.
struct Lanes {
  struct Iterator {
    MILLSTREAM_SHARED Index operator*() const { return column; }
    MILLSTREAM_SHARED void operator++() { column += step; }
    MILLSTREAM_SHARED bool operator!=(const Iterator& end) const { return column < end.column; }

    Index column;
    Index step;
  };

  MILLSTREAM_SHARED Iterator begin() const { return {first, step}; }
  MILLSTREAM_SHARED Iterator end() const { return {width, step}; }
  MILLSTREAM_SHARED bool has(Index column) const { return column % step == first; }

  Index width;
  Index first = 0;
  Index step = 1;
};

}  // namespace millstream::kernels
