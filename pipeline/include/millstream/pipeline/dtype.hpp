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

std::size_t size_of(DType dtype);
/// The name that NumPy and PyTorch use, such as "bool" or "float16".
std::string to_string(DType dtype);

/// An IEEE 754 binary16, for storage: convert it to float to compute with it.
struct Float16 {
  Float16() = default;
  /// Rounds to the nearest, and a tie to the even one. From 65520 on, that is infinity.
  explicit Float16(float value);
  explicit operator float() const;

  std::uint16_t bits = 0;
};

/// The upper half of a float, for storage: it has the range of a float, and 8 significant bits.
struct BFloat16 {
  BFloat16() = default;
  /// Rounds to the nearest, and a tie to the even one.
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

/// A type that tensors can hold. A char counts as a uint8, so that text can be a column.
template <class E>
concept Element = detail::Elements::has<E> || std::same_as<E, char>;

template <Element E>
constexpr DType dtype_of() {
  return std::same_as<E, char> ? DType::uint8 : DType{detail::Elements::index_of<E>()};
}

}  // namespace millstream
