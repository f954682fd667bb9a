#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "millstream/pipeline/batch.hpp"

namespace millstream {

template <class T>
class Reader;

/// The transpose of a sparse column, as a CSR matrix on the CPU without its empty rows. Training needs it for
/// the gradient of the matrix that the column is multiplied by.
struct SparseTranspose {
  Tensor values;   ///< The column's values, ordered by feature.
  Tensor indices;  ///< The batch row of each value.
  Tensor offsets;  ///< Where the values of each feature in `touched` start, and where the last ones end.
  Tensor touched;  ///< The features for which the batch has any value, in rising order.
};

/// A batch, with the transposes that a training step needs of its sparse columns. `Network::forward` computes
/// any transpose that is missing.
struct TransposedBatch {
  /// The memory that the batch and its transposes hold, which counts against a reader's memory limit.
  std::size_t bytes() const;

  Batch batch;
  std::map<std::string, SparseTranspose> transposes;  ///< Keyed by the name of the column.
};

/// Transposes the sparse `columns` of each batch on the reader's threads, so that the training step need not.
/// `Trainer` adds this stage by itself. A position that was saved without the stage is valid with it, and the
/// reverse.
Reader<TransposedBatch> with_transposes(const Reader<Batch>& batches, std::vector<std::string> columns);

}  // namespace millstream
