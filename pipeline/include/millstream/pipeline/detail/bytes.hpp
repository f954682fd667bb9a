#pragma once

#include <cstddef>
#include <tuple>

#include "millstream/pipeline/detail/fields.hpp"
#include "millstream/pipeline/slot.hpp"

namespace millstream::detail {

/// What a slot costs beyond its sample's bytes: its tag, and a guess at handles and the allocator's waste.
inline constexpr std::size_t slot_overhead = sizeof(Tag) + 96;

/// What a tag's notes and error take. That of an error is a guess.
inline std::size_t bytes_behind(const Tag& tag) {
  return (tag.notes ? sizeof(Notes) + tag.notes->file.size() + 64 : 0) + (tag.error ? 1024 : 0);
}

template <class T>
std::size_t bytes_of(const Slot<T>& slot);

/// The memory that a sample stands for. A type that owns some tells with a member `bytes()`, or `fields`.
template <class T>
std::size_t bytes_of(const T& sample) {
  if constexpr (requires { std::size_t{sample.bytes()}; }) {
    return sample.bytes();
  } else if constexpr (List<T>) {
    if constexpr (Plain<typename T::value_type>) return sample.size() * sizeof(typename T::value_type);
    std::size_t total = 0;
    for (const auto& element : sample)
      total += bytes_of(element) + (List<typename T::value_type> ? sizeof element : 0);
    return total;
  } else if constexpr (Composite<T>) {
    return std::apply([](const auto&... parts) { return (std::size_t{0} + ... + bytes_of(parts)); },
                      parts_of(unconst(sample)));
  } else {
    return sizeof(T);
  }
}

template <class T>
std::size_t bytes_of(const Slot<T>& slot) {
  return slot_overhead + (slot.value ? bytes_of(*slot.value) : 0);
}

}  // namespace millstream::detail
