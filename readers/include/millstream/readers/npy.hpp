#pragma once

#include <filesystem>
#include <string>

#include "millstream/pipeline/reader.hpp"
#include "millstream/pipeline/tensor.hpp"

namespace millstream {

struct NpyOptions {
  /// Reads bool as uint8; int8, int16 and uint16 as int32; uint32 as int64; and float16 as float32. Without
  /// it, a tensor has the type of its file.
  bool widen = true;
};

/// Writes a tensor as a file that `numpy.load` reads. Throws std::invalid_argument for bfloat16, which NumPy
/// lacks.
void save_npy(const std::filesystem::path& path, const Tensor& tensor);

/// Reads a file of `numpy.save`, in either byte order, and in C or Fortran order. A type that tensors lack is
/// an Error.
Tensor load_npy(const std::filesystem::path& path, const NpyOptions& options = {});

/// The array's slices along its first axis, each read from the file when it is needed. The source is
/// indexable, and a batch of its samples has the column "value".
///
///     npy_rows("features.npy") | shuffle() | batch(64)
Reader<Tensor> npy_rows(const std::filesystem::path& path, const NpyOptions& options = {});

namespace detail {
/// `npy_rows` for a caller that makes each tensor the field `column`, as its row blocks then do.
Reader<Tensor> npy_rows(const std::filesystem::path& path, const NpyOptions& options,
                        const std::string& column);
}  // namespace detail
}  // namespace millstream
