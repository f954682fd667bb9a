#pragma once

#include <cstdint>

// Kernels are plain structs of pointers and numbers, and their arithmetic is written once for any device.
#ifdef __CUDACC__
#define MILLSTREAM_SHARED __host__ __device__
#else
#define MILLSTREAM_SHARED
#endif

// Unrolls the next loop on a GPU, so that its reads of memory overlap.
#ifdef __CUDA_ARCH__
#define MILLSTREAM_PRAGMA(text) _Pragma(#text)
#define MILLSTREAM_UNROLL(count) MILLSTREAM_PRAGMA(unroll count)
#else
#define MILLSTREAM_UNROLL(count)
#endif

namespace millstream::kernels {

using Index = std::int64_t;

MILLSTREAM_SHARED inline Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
MILLSTREAM_SHARED inline Index least(Index a, Index b) { return a < b ? a : b; }

/// The columns of a row that one call handles. A CPU thread takes them all, in a loop that vectorises;
/// many threads may also share a row, each taking every `step`th. So a call touches only its own columns.
struct Lanes {
  /// Calls `body(column)` for each. Without the pragma's promise that they are independent, GCC checks each
  /// pair of arrays for overlap at the start of each row, and gives up on vectors if there are many.
  template <class Body>
  MILLSTREAM_SHARED void each(const Body& body) const {
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC ivdep
#endif
    for (Index column = first; column < width; column += step) body(column);
  }

  MILLSTREAM_SHARED bool has(Index column) const { return column % step == first; }

  Index width;
  Index first = 0;
  Index step = 1;
};

}  // namespace millstream::kernels
