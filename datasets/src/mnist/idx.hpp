#pragma once

#include <string_view>

#include "millstream/pipeline/tensor.hpp"

namespace millstream::detail {

struct IdxArray {
  /// Counts through all the axes.
  std::int32_t operator[](std::size_t index) const;

  Shape shape;
  std::string_view values;      ///< Part of what was parsed.
  std::size_t value_bytes = 1;  ///< 1 for unsigned bytes, and 4 for int32.
};

/// Parses an unpacked IDX file of bytes or int32. Throws an Error unless its length is what its header says.
IdxArray parse_idx(std::string_view file);

}  // namespace millstream::detail
