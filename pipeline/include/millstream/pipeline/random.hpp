#pragma once

#include <cstdint>
#include <initializer_list>

namespace millstream {

/// A counter-based generator (SplitMix64): draw n is a hash of the key and n. It does not plug into
/// the std:: distributions, because their results differ between standard libraries.
///
///     Random random({seed, 3});
///     const auto die = 1 + random.below(6);
class Random {
 public:
  /// Keys that differ in any part, or in the order of their parts, give unrelated streams.
  explicit Random(std::initializer_list<std::uint64_t> key) {
    for (const std::uint64_t part : key) counter_ = bits() ^ part;
    counter_ = bits();
  }

  /// 64 uniform bits.
  std::uint64_t bits() {
    std::uint64_t x = counter_ += 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27U)) * 0x94d049bb133111eb;
    return x ^ (x >> 31U);
  }

  /// Uniform over 0 to bound - 1.
  std::uint64_t below(std::uint64_t bound);
  /// Uniform over [low, high).
  double uniform(double low = 0, double high = 1);
  /// Normal, with mean 0 and deviation 1.
  double normal();

 private:
  std::uint64_t counter_ = 0;
};

}  // namespace millstream
