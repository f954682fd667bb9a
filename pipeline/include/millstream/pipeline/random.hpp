#pragma once

#include <cstdint>
#include <initializer_list>

namespace millstream {

/// The random generator that a map, a source or a sequence gets if it asks for one. It is counter-based
/// (SplitMix64), so its draws follow from its key alone. It deliberately does not fit the standard library's
/// distributions, whose results differ between implementations.
///
///     Random random({seed, 3});
///     const auto die = 1 + random.below(6);
class Random {
 public:
  /// Makes the generator for `key`. Keys that differ in any part, or in the order of their parts, give
  /// unrelated draws.
  explicit Random(std::initializer_list<std::uint64_t> key) {
    for (const std::uint64_t part : key) counter_ = bits() ^ part;
    counter_ = bits();
  }

  /// Draws 64 uniformly random bits.
  std::uint64_t bits() {
    std::uint64_t x = counter_ += 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27U)) * 0x94d049bb133111eb;
    return x ^ (x >> 31U);
  }

  /// Draws an integer uniformly from 0 to `bound - 1`. Throws `std::invalid_argument` if `bound` is 0.
  std::uint64_t below(std::uint64_t bound);
  /// Draws a number uniformly from the interval `[low, high)`.
  double uniform(double low = 0, double high = 1);
  /// Draws a number from the normal distribution with mean 0 and standard deviation 1.
  double normal();

 private:
  std::uint64_t counter_ = 0;
};

}  // namespace millstream
