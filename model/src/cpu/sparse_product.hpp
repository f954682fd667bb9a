#pragma once

#include "buffer.hpp"
#include "kernels/sparse.hpp"
#include "workers.hpp"

namespace millstream::detail {

/// Whether `sparse_product` can make results with so many columns.
bool has_whole_strips(Index width);

/// Does the kernel's work with its sums kept in registers. They do not depend on the number of threads.
void sparse_product(Workers& workers, Buffer& memory, const kernels::SparseProduct& product, Index rows,
                    Index width);

}  // namespace millstream::detail
