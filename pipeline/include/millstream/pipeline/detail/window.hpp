#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "millstream/pipeline/share.hpp"

namespace millstream::detail {

inline constexpr std::uint64_t endless = std::numeric_limits<std::uint64_t>::max();

/// The part of a stream that is wanted: in one round, the slots from `first` up to `end`. No map runs on
/// any other, which is what makes `skip`, `take` and resuming cheap.
struct Window {
  /// The window of an input that gives `stride` slots for each of these, after `offset` others.
  Window scaled(std::uint64_t stride, std::uint64_t offset = 0) const {
    const auto place = [=](std::uint64_t index) {
      return index > (endless - offset) / stride ? endless : offset + index * stride;
    };
    return {round, place(first), place(end)};
  }

  Window up_to(std::uint64_t last) const { return {round, first, std::min(end, last)}; }

  std::uint64_t round = 0;
  std::uint64_t first = 0;
  std::uint64_t end = endless;
  /// If the slots are going to be cut into groups of this size, only those in the share are wanted. The
  /// others keep their places, as failed slots.
  std::uint64_t group = 1;
  Share share;
};

}  // namespace millstream::detail
