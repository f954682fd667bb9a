#include "millstream/pipeline/dtype.hpp"

#include <array>
#include <bit>
#include <cmath>

namespace millstream {
namespace {

template <class... E>
constexpr std::array<std::size_t, sizeof...(E)> sizes_of(detail::ElementList<E...>) {
  return {sizeof(E)...};
}

}  // namespace

std::size_t size_of(DType dtype) {
  static constexpr std::array sizes = sizes_of(detail::Elements());
  return sizes.at(static_cast<std::size_t>(dtype));
}

std::string to_string(DType dtype) {
  constexpr std::array names{"uint8", "int32", "int64",  "float32", "float64", "bool",
                             "int8",  "int16", "uint16", "uint32",  "float16", "bfloat16"};
  return names.at(static_cast<std::size_t>(dtype));
}

Float16::Float16(float value) : bits(std::bit_cast<std::uint16_t>(static_cast<_Float16>(value))) {}

Float16::operator float() const { return std::bit_cast<_Float16>(bits); }

BFloat16::BFloat16(float value) {
  const auto whole = std::bit_cast<std::uint32_t>(value);
  // A NaN gets its quiet bit, since the rest of its payload may lie in the half that is dropped.
  constexpr std::uint32_t quiet = 1U << 22U;
  const std::uint32_t odd = whole >> 16U & 1U;
  bits = (std::isnan(value) ? whole | quiet : whole + 0x7FFF + odd) >> 16U;
}

BFloat16::operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

}  // namespace millstream
