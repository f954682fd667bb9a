#pragma once

#include <map>
#include <string>

#include "millstream/pipeline/batch.hpp"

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

/// The contents of both of those, by name, for a sparse column on the CPU.
std::map<std::string, Tensor> transpose_sparse(const std::string& matrix, const Column& column);

}  // namespace millstream
