#pragma once

#include <cstddef>

#include "millstream/pipeline/detail/node_kinds.hpp"

namespace millstream::detail {

/// `input | shuffle(size)`, if `input` is a `sharded_source` and any maps after it, and otherwise null.
Chain shuffled_in_strands(const Chain& input, std::size_t size);

/// `shuffled`, which ends in a shuffle's buffer, with each `sharded_source` reading its shards in random
/// order and in strands, wherever that changes no more than the order in which the buffer gets its samples.
Chain with_shards_in_random_order(const Chain& shuffled);

}  // namespace millstream::detail
