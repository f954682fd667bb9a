#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>

namespace millstream {

/// The type of a tensor's elements.
enum class DType : std::uint8_t {
  uint8,
  int32,
  int64,
  float32,
  float64,
  boolean,
  int8,
  int16,
  uint16,
  uint32,
  float16,
  bfloat16,
};

/// The size of one element, in bytes.
std::size_t size_of(DType dtype);
/// The type's name in NumPy and PyTorch, such as `bool` or `float16`.
std::string to_string(DType dtype);

/// An IEEE 754 half-precision number, for storage only. Convert it to `float`, which is exact, to compute.
struct Float16 {
  Float16() = default;
  /// Rounds to the nearest value, with ties to even. A magnitude of 65520 or more becomes infinite.
  explicit Float16(float value);
  explicit operator float() const;

  std::uint16_t bits = 0;
};

/// A bfloat16 number, for storage only. It has the range of a `float` and 8 significant bits. Convert it to
/// `float`, which is exact, to compute.
struct BFloat16 {
  BFloat16() = default;
  /// Rounds to the nearest value, with ties to even.
  explicit BFloat16(float value);
  explicit operator float() const;

  std::uint16_t bits = 0;
};

namespace detail {

template <class... E>
struct ElementList {
  template <class T>
  static constexpr bool has = (std::same_as<T, E> || ...);

  template <class T>
  static constexpr std::uint8_t index_of() {
    std::uint8_t index = 0;
    (void)((++index, std::same_as<T, E>) || ...);
    return index - 1;
  }
};

/// In the order of DType.
using Elements = ElementList<std::uint8_t, std::int32_t, std::int64_t, float, double, bool, std::int8_t,
                             std::int16_t, std::uint16_t, std::uint32_t, Float16, BFloat16>;

}  // namespace detail

/// A C++ type that tensors can hold, of which there is one for each DType. A `char` also counts as a uint8,
/// so that text can be a column.
template <class E>
concept Element = detail::Elements::has<E> || std::same_as<E, char>;

/// The DType that stands for the C++ type `E`.
template <Element E>
constexpr DType dtype_of() {
  return std::same_as<E, char> ? DType::uint8 : DType{detail::Elements::index_of<E>()};
}

}  // namespace millstream
