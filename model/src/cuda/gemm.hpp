#pragma once

#include "kernels/backend.hpp"

namespace millstream::detail {

/// The arguments of a column-major BLAS call, C = op(A) op(B) + beta C, with C of m x n. It includes no
/// CUDA header, so that the tests can check it anywhere.
struct Gemm {
  struct Operand {
    const float* data;
    bool transpose;
    Index leading;
  };

  /// Row-major memory read as column-major is the transpose, so this asks for out' = right' left'.
  Gemm(const Matrix& left, const Matrix& right, const Product& out)
      : m(right.columns),
        n(left.rows),
        k(left.columns),
        a(transpose_of(right)),
        b(transpose_of(left)),
        beta(out.accumulate ? 1 : 0),
        c(out.data),
        c_leading(out.row_stride) {}

  Index m;
  Index n;
  Index k;
  Operand a;
  Operand b;
  float beta;
  float* c;
  Index c_leading;

 private:
  static Operand transpose_of(const Matrix& matrix) {
    // A transposed column has both strides 1, but BLAS wants a leading dimension no less than a line's
    // length.
    const bool by_rows = matrix.column_stride == 1 && matrix.row_stride >= matrix.columns;
    return {matrix.data, !by_rows, by_rows ? matrix.row_stride : matrix.column_stride};
  }
};

}  // namespace millstream::detail
