#pragma once

#include <map>
#include <string>

#include "millstream/model/transposed_batch.hpp"

namespace millstream {

/// The variables that hold a CSR matrix.
struct SparseNames {
  explicit SparseNames(const std::string& matrix)
      : values(matrix), indices(matrix + ".indices"), offsets(matrix + ".offsets") {}

  std::string values;
  std::string indices;
  std::string offsets;
};

/// The variables that hold the transpose of a CSR matrix without its empty rows, which gradients need.
SparseNames transposed_names(const std::string& matrix);
/// The int32 variable that lists, in rising order, the columns in which the matrix has an entry.
std::string touched_name(const std::string& matrix);

/// For a sparse column on the CPU. Its indices need not have been checked.
SparseTranspose transpose_sparse(const Column& column);
/// The parts of a matrix's transpose, by the names of their variables.
std::map<std::string, Tensor> as_variables(const std::string& matrix, const SparseTranspose& transpose);

}  // namespace millstream
