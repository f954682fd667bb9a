#pragma once

#include "millstream/readers/detail/plan.hpp"

namespace millstream::detail::jpeg {

/// Which pixels of a JPEG to decode.
struct Part {
  Color color = Color::rgb;
  /// The picture is decoded at 1 / `reduction` of its stored size: 1, 2, 4 or 8.
  int reduction = 1;
  /// In the pixels of that size.
  Rectangle<int> window;
};

}  // namespace millstream::detail::jpeg
