#pragma once

#include "kernels/backend.hpp"

namespace millstream::detail {

/// Copies a matrix into panels, [columns / 16][rows][16], and fills out the last with zeros.
void pack_panels(const Matrix& matrix, float* panels);

}  // namespace millstream::detail
