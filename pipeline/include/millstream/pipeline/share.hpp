#pragma once

#include <cstdint>

namespace millstream {

/// One rank's part of every batch, for training in several processes: the rows `rank`, `rank + ranks` and so
/// on. The chain must have a `batch`, `bucket` or `group`, whose size counts the rows of all ranks together.
/// All ranks must use the same seed, pass and data. A position from one rank serves any rank, among any
/// number.
///
/// Every rank gets the same number of batches, so **a batch may be empty**, with no columns. Your maps after
/// `batch` must allow for that, and no filter after `batch` may depend on a batch's contents.
///
/// The maps just before `batch` or `group` run only on the rank's own samples. Maps before a serial stage
/// such as `filter`, a `bucket` or a batch with `refill` run on every sample.
///
///     for (const Batch& batch : batches.open({.share = {.rank = mine, .ranks = all}})) step(batch);
struct Share {
  /// Whether this rank gets the row with this index in the whole batch.
  bool owns(std::uint64_t row) const { return row % ranks == static_cast<std::uint64_t>(rank); }

  int rank = 0;   ///< This process's number, from 0 to `ranks - 1`.
  int ranks = 1;  ///< The number of processes that share each batch.
};

}  // namespace millstream
