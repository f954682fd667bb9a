#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "millstream/readers/detail/plan.hpp"

namespace millstream::detail {

/// A few consecutive rows of a picture, with each pixel's channels together.
struct Band {
  /// This many bytes after each row may be read, and hold anything.
  static constexpr std::size_t slack = 64;

  const std::uint8_t* row(int index) const { return pixels + index * stride; }

  const std::uint8_t* pixels = nullptr;
  std::size_t stride = 0;
  /// The number of rows that came before.
  int top = 0;
  int height = 0;
};

using TakeBand = std::function<void(const Band&)>;

/// Takes a picture from its decoder band by band, while the rows are in the processor's cache.
class BandSink {
 public:
  virtual ~BandSink() = default;

  /// Announces a picture that is just the pixels which the plan's region touches.
  virtual void begin(Extent extent, Color color, const Plan& plan) = 0;
  /// Each row comes once, from the top down, unless the decoder throws. The band is valid during the call.
  virtual void take(const Band& band) = 0;
};

}  // namespace millstream::detail
