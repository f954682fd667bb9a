#pragma once

#include <type_traits>

#include "kernels/lanes.hpp"

namespace millstream::kernels {

/// Whether a kernel takes a row and its lanes, and not just a number.
template <class K>
inline constexpr bool takes_lanes = !std::is_invocable_v<K, Index>;

/// A launch, dealt out to a GPU's threads. Neighbouring threads take neighbouring columns, so their reads
/// coalesce. No thread depends on another, so they may run in any order, as they do in the tests.
template <class K>
struct Threads {
  MILLSTREAM_SHARED Index per_row() const { return takes_lanes<K> ? least(width, 256) : 1; }
  MILLSTREAM_SHARED Index count() const { return rows * per_row(); }

  MILLSTREAM_SHARED void operator()(Index thread) const {
    if (thread >= count()) return;
    if constexpr (takes_lanes<K>) {
      kernel(thread / per_row(), Lanes{width, thread % per_row(), per_row()});
    } else {
      kernel(thread);
    }
  }

  K kernel;
  Index rows;
  Index width;
};

}  // namespace millstream::kernels
