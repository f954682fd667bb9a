#pragma once

namespace millstream::detail {

/// (level / 255 - mean) / deviation, for a float or a vector of them. The first quotient is exact with no
/// slow division: the first product has 24 bits, and needs no rounding.
template <class Floats>
Floats normalized_level(Floats level, Floats mean, Floats deviation) {
  return (level * 0x1.0101p-8F + level * (0x1p-24F / 255) - mean) / deviation;
}

}  // namespace millstream::detail
