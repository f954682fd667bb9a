#pragma once

#include <cstddef>
#include <type_traits>

#include "millstream/pipeline/batch.hpp"
#include "millstream/pipeline/detail/buffer_pool.hpp"

namespace millstream::detail {

/// Calls `visit` with the values, offsets and indices of each column, in the order they have in a slab.
template <class Columns, class Visit>
void for_each_array(Columns&& columns, const Visit& visit) {
  for (auto& column : columns) {
    using Array = std::remove_reference_t<decltype((column.offsets))>;
    for (Array* array :
         {static_cast<Array*>(&column), &column.offsets, &column.inner_offsets, &column.indices})
      visit(*array);
  }
}

/// The room that an array takes in a slab.
inline std::size_t padded(std::size_t bytes) {
  return (bytes + BufferPool::alignment - 1) / BufferPool::alignment * BufferPool::alignment;
}

}  // namespace millstream::detail
