#pragma once

#include <string_view>

#include "millstream/pipeline/tensor.hpp"

namespace millstream::detail {

struct IdxArray {
  Shape shape;
  std::string_view values;  ///< Part of what was parsed.
};

/// Parses an unpacked IDX file of bytes. Throws an Error unless its length is what its header says.
IdxArray parse_idx(std::string_view file);

}  // namespace millstream::detail
