#pragma once

#include <filesystem>
#include <string>

#include "millstream/pipeline/reader.hpp"
#include "millstream/pipeline/tensor.hpp"

namespace millstream {

/// The options of `load_npy` and `npy_rows`.
struct NpyOptions {
  /// Reads bool as uint8; int8, int16 and uint16 as int32; uint32 as int64; and float16 as float32. If this
  /// is false, a tensor has the type of its file.
  bool widen = true;
};

/// Writes a tensor as a file that `numpy.load` reads. Throws `std::invalid_argument` for bfloat16, which
/// NumPy lacks.
void save_npy(const std::filesystem::path& path, const Tensor& tensor);

/// Reads a whole array that `numpy.save` wrote, in versions 1 to 3 of the format, either byte order, and C or
/// Fortran order. Throws an `Error` for a type that a `Tensor` cannot hold, an `.npz` archive, a header over
/// 64 KiB, or a file whose size does not match its shape.
Tensor load_npy(const std::filesystem::path& path, const NpyOptions& options = {});

/// A source of the slices of a `.npy` array along its first axis. A batch of them has the column `value`.
/// Rows are read when they are needed, so the array may be larger than memory, and the run fails if the file
/// changes meanwhile. The files that `load_npy` takes are all accepted, but Fortran order needs a read for
/// each value, so save wide rows in C order.
///
/// Short rows are read fastest, in blocks, when `batch` follows directly. A `shuffle` between the two keeps
/// that speed if the array takes at most 1 GiB and an eighth of the memory limit. Otherwise each row takes a
/// read of its own, and `shuffle()` holds only the indices.
///
///     npy_rows("features.npy") | shuffle() | batch(64)
Reader<Tensor> npy_rows(const std::filesystem::path& path, const NpyOptions& options = {});

namespace detail {
/// `npy_rows` for a caller that makes each tensor the field `column`, as its row blocks then do.
Reader<Tensor> npy_rows(const std::filesystem::path& path, const NpyOptions& options,
                        const std::string& column);
}  // namespace detail
}  // namespace millstream
