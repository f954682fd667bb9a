#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "millstream/pipeline/tensor.hpp"

namespace millstream::detail {

/// How the elements of a file become those of a tensor.
struct NpyType {
  std::size_t size;  ///< In the file.
  DType dtype;
  /// Null if the bytes need no conversion.
  void (*widen)(const std::byte* from, std::size_t count, std::byte* to);
};

struct NpyHeader {
  /// NumPy's own headers take a few hundred bytes at most for the types that we read.
  static constexpr std::size_t largest = std::size_t{1} << 16U;

  NpyType type{};
  bool big_endian = false;
  bool fortran_order = false;  ///< The first axis varies fastest, and that makes a difference.
  Shape shape;
  std::size_t size = 0;  ///< Where the values start.
};

/// `start` is the file's first `largest` bytes, or all that it has. The array's size in bytes, widened or
/// not, is sure to fit an int64.
NpyHeader parse_npy_header(std::string_view start, bool widen);

/// All that precedes the tensor's bytes in its file.
std::string npy_header_for(const Tensor& tensor);

}  // namespace millstream::detail
