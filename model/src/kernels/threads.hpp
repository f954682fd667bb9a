#pragma once

#include <array>
#include <type_traits>

#include "lanes.hpp"

// Marks a variable that a block's threads have in common.
#ifdef __CUDA_ARCH__
#define MILLSTREAM_IN_BLOCK __shared__
#else
#define MILLSTREAM_IN_BLOCK
#endif

namespace millstream::kernels {

constexpr int block_threads = 256;

/// A value for each thread of a block.
template <class T>
using PerThread = std::array<T, block_threads>;

/// Has every thread of a GPU's block call `body(thread)`, and then wait for the others. Code outside such
/// calls is the same for all threads, and writes no memory. So the tests can run a block on one CPU thread.
template <class Body>
MILLSTREAM_SHARED void together(const Body& body) {
#ifdef __CUDA_ARCH__
  body(static_cast<int>(threadIdx.x));
  __syncthreads();
#else
  for (int thread = block_threads; thread-- > 0;) body(thread);
#endif
}

/// Whether a kernel takes a row and its lanes, and not just a number.
template <class K>
inline constexpr bool takes_lanes = !std::is_invocable_v<K, Index>;

/// A launch, dealt out to a GPU's blocks, which may run in any order. Neighbouring threads take neighbouring
/// columns, so their reads coalesce. block_wide.hpp has the kernels whose threads work with one another.
template <class K>
struct Blocks {
  MILLSTREAM_SHARED int per_row() const {
    return takes_lanes<K> && width > 0 ? static_cast<int>(least(width, block_threads)) : 1;
  }
  MILLSTREAM_SHARED int rows_in_block() const { return block_threads / per_row(); }
  Index count() const { return ceil_div(rows, rows_in_block()); }

  MILLSTREAM_SHARED void operator()(Index block) const {
    together([&](int thread) {
      const Index row = block * rows_in_block() + thread / per_row();
      if (thread / per_row() >= rows_in_block() || row >= rows) return;
      if constexpr (takes_lanes<K>) {
        kernel(row, Lanes{width, thread % per_row(), per_row()});
      } else {
        kernel(row);
      }
    });
  }

  K kernel;
  Index rows;
  Index width;
};

}  // namespace millstream::kernels
