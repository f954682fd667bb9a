#pragma once

#include <filesystem>

#include "millstream/pipeline/reader.hpp"
#include "millstream/pipeline/tensor.hpp"

namespace millstream {

/// Writes a tensor as a file that `numpy.load` reads.
void save_npy(const std::filesystem::path& path, const Tensor& tensor);

/// Reads a file of `numpy.save`, in either byte order, and in C or Fortran order. Types that tensors lack are
/// widened: bool to uint8; int8, int16 and uint16 to int32; uint32 to int64; float16 to float32. Any other
/// type is an Error.
Tensor load_npy(const std::filesystem::path& path);

/// The array's slices along its first axis, each read from the file when it is needed. The source is
/// indexable, and a batch of its samples has the column "value".
///
///     npy_rows("features.npy") | shuffle() | batch(64)
Reader<Tensor> npy_rows(const std::filesystem::path& path);

}  // namespace millstream
