#pragma once

#include <cstddef>

#include "millstream/pipeline/detail/node_kinds.hpp"

namespace millstream::detail {

/// `input | shuffle(size)`, if `input` is a `sharded_source` and any maps after it, and otherwise null.
Chain shuffled_in_strands(const Chain& input, std::size_t size);

}  // namespace millstream::detail
