#pragma once

#include "lanes.hpp"

namespace millstream::kernels {

/// Part of a row-major array, read as it lies or transposed.
struct Matrix {
  Matrix(const float* data, Index rows, Index columns) : Matrix(data, rows, columns, columns) {}
  Matrix(const float* data, Index rows, Index columns, Index row_stride, Index column_stride = 1)
      : data(data), rows(rows), columns(columns), row_stride(row_stride), column_stride(column_stride) {}

  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  MILLSTREAM_SHARED float at(Index row, Index column) const {
    return data[row * row_stride + column * column_stride];
  }

  const float* data;
  Index rows;
  Index columns;
  Index row_stride;
  Index column_stride;
};

/// Where a matrix product goes.
struct Product {
  float* data;
  Index row_stride;
  bool accumulate = false;
};

}  // namespace millstream::kernels
