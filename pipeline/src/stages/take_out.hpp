#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace millstream::detail {

/// Takes out an item as a shuffle does once its input has ended: the last one fills the gap.
template <class T>
T take_out(std::vector<T>& held, std::size_t place) {
  T taken = std::exchange(held[place], T(held.back()));
  held.pop_back();
  return taken;
}

}  // namespace millstream::detail
