#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "buffer.hpp"
#include "workers.hpp"

namespace millstream::detail {

/// Adds up `terms` arrays of `size` values, on several threads. The terms are dealt into parts of at least
/// `least_terms`, whose number does not depend on the threads, and so neither does the order of any sum.
/// `sum_part(first term, end, sums)` writes the sum of one part. The result lies in `memory`.
template <class SumPart>
const float* sum_by_parts(Workers& workers, Buffer& memory, Index terms, Index least_terms, Index size,
                          const SumPart& sum_part) {
  const auto parts =
      static_cast<Index>(std::bit_floor<std::uint64_t>(std::clamp<Index>(terms / least_terms, 1, 16)));
  float* sums = memory.reserve(parts * size);
  workers.for_each(parts, Workers::worth_a_task, [&](Index part) {
    sum_part(part * terms / parts, (part + 1) * terms / parts, sums + part * size);
  });
  workers.for_ranges(size, parts, [&](Index begin, Index end) {
    for (Index part = 1; part < parts; ++part) {
      for (Index i = begin; i < end; ++i) sums[i] += sums[part * size + i];
    }
  });
  return sums;
}

}  // namespace millstream::detail
