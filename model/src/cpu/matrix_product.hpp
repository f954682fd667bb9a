#pragma once

#include "backend.hpp"
#include "cpu/workers.hpp"

namespace millstream::detail {

void matrix_product(Workers& workers, const Matrix& a, const Matrix& b, const Product& out);

}  // namespace millstream::detail
