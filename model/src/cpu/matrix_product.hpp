#pragma once

#include "buffer.hpp"
#include "kernels/backend.hpp"
#include "workers.hpp"

namespace millstream::detail {

void matrix_product(Workers& workers, Buffer& memory, const Matrix& a, const Matrix& b, const Product& out);

}  // namespace millstream::detail
