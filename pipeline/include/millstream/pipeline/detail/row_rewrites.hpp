#pragma once

#include <cstddef>

#include "millstream/pipeline/detail/node_kinds.hpp"

// How `shuffle` and `batch` take up a source's offer of row blocks, which row_blocks.hpp describes.
namespace millstream::detail {

/// `shuffled`, which is `input | shuffle(size)`, making use of what `input` offers: shards are read in a
/// random order, and an offer of rows is passed on in the shuffled order.
Chain shuffled_as_offered(const Chain& shuffled, const Chain& input, std::size_t size);

/// `batches`, which is `input | batch(size)`, or if `input` offers rows, a faster chain for the same batches.
Chain batched_as_rows(const Chain& batches, const Chain& input, std::size_t size, bool drop_last);

}  // namespace millstream::detail
