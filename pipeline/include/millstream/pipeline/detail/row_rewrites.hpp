#pragma once

#include <cstddef>

#include "millstream/pipeline/detail/node_kinds.hpp"

// How `shuffle` and `batch` take up a source's offer of row blocks, which row_blocks.hpp describes.
namespace millstream::detail {

/// `shuffled`, which is `input | shuffle(size)`, with the offer of those rows in that order if `input` has
/// one.
Chain offering_shuffled_rows(const Chain& shuffled, const Chain& input, std::size_t size);

/// `batches`, which is `input | batch(size)`, or if `input` offers rows, a faster chain for the same batches.
Chain batched_as_rows(const Chain& batches, const Chain& input, std::size_t size, bool drop_last);

}  // namespace millstream::detail
