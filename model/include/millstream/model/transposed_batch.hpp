#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "millstream/pipeline/batch.hpp"

namespace millstream {

template <class T>
class Reader;

/// The transpose of a sparse column, as a CSR matrix without its empty rows. It lies on the CPU.
struct SparseTranspose {
  Tensor values;
  Tensor indices;
  Tensor offsets;
  Tensor touched;  ///< The places at which the sparse column has any entry, in rising order.
};

/// A batch, with the transposes that a training step needs of its sparse columns. `Network::forward` makes
/// any that is missing.
struct TransposedBatch {
  std::size_t bytes() const;

  Batch batch;
  std::map<std::string, SparseTranspose> transposes;  ///< By the name of the column.
};

/// Transposes the sparse `columns` of each batch on the reader's threads, so that the training step need not.
/// `Trainer` does this by itself. Positions are the same with and without it.
Reader<TransposedBatch> with_transposes(const Reader<Batch>& batches, std::vector<std::string> columns);

}  // namespace millstream
