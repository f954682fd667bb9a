#include "millstream/pipeline/random.hpp"

#include <cmath>
#include <numbers>

#include "millstream/pipeline/error.hpp"

namespace millstream {

std::uint64_t Random::below(std::uint64_t bound) {
  detail::require(bound > 0, "Random::below: the bound must be at least 1");
  // The high half of bits * bound is the draw. Rejecting 2^64 mod bound of the low halves leaves every
  // draw the same number of ways to come up (Lemire, 2019).
  for (;;) {
    const __uint128_t product = static_cast<__uint128_t>(bits()) * bound;
    const auto low = static_cast<std::uint64_t>(product);
    if (low >= bound || low >= (0 - bound) % bound) return static_cast<std::uint64_t>(product >> 64U);
  }
}

double Random::uniform(double low, double high) {
  return low + (high - low) * (static_cast<double>(bits() >> 11U) * 0x1p-53);
}

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(uniform(0, 2 * std::numbers::pi));
}

}  // namespace millstream
