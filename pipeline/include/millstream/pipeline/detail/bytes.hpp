#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <type_traits>
#include <vector>

#include "millstream/pipeline/slot.hpp"

namespace millstream::detail {

/// The memory that a sample stands for. A type that owns memory tells with a member `bytes()`.
template <class T>
std::size_t bytes_of(const T& sample) {
  if constexpr (requires { std::size_t{sample.bytes()}; }) {
    return sample.bytes();
  } else {
    return sizeof(T);
  }
}

inline std::size_t bytes_of(const std::string& text) { return text.size(); }

template <class T>
std::size_t bytes_of(const Slot<T>& slot);

template <class T>
std::size_t bytes_of(const std::vector<T>& items) {
  std::size_t total = 0;
  for (const T& item : items) total += bytes_of(item);
  return total;
}

template <class T>
std::size_t bytes_of(const Slot<T>& slot) {
  return slot.value ? bytes_of(*slot.value) : 0;
}

}  // namespace millstream::detail
