#pragma once

#include "image/bands.hpp"

namespace millstream::detail {

/// Scales a picture that comes in bands, and writes each row of the result as soon as it has the rows for it.
class Scaler {
 public:
  virtual ~Scaler() = default;

  /// Each row must come once, from the top down. The band need only be valid during the call.
  virtual void take(const Band& band) = 0;
};

}  // namespace millstream::detail
