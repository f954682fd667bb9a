// The calls of cuBLAS that the maths module makes.

#include <cublas_v2.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "device.hpp"

namespace {

struct Operand {
  float at(int64_t row, int64_t column) const {
    const float value = is_plain ? data[row + column * leading] : data[column + row * leading];
    return is_tf32 ? std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000U) & ~0x1FFFU) : value;
  }

  const float* data;
  int64_t leading;
  bool is_plain;
  bool is_tf32 = stand_in::has_flaw("tf32");  // Its fraction has 10 bits.
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = reinterpret_cast<cublasHandle_t>(handle);
  return stand_in::is_current() ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasDestroy(cublasHandle_t) { return CUBLAS_STATUS_SUCCESS; }

cublasStatus_t cublasGetVersion(cublasHandle_t, int* version) {
  *version = CUBLAS_VERSION;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemm_64(cublasHandle_t, cublasOperation_t turn_a, cublasOperation_t turn_b, int64_t m,
                              int64_t n, int64_t k, const float* alpha, const float* a, int64_t a_leading,
                              const float* b, int64_t b_leading, const float* beta, float* c,
                              int64_t c_leading) {
  const bool a_is_plain = turn_a == CUBLAS_OP_N;
  const bool b_is_plain = turn_b == CUBLAS_OP_N;
  const auto is_short = [](int64_t leading, int64_t rows) { return leading < std::max<int64_t>(rows, 1); };
  if (is_short(a_leading, a_is_plain ? m : k) || is_short(b_leading, b_is_plain ? k : n) ||
      is_short(c_leading, m))
    return CUBLAS_STATUS_INVALID_VALUE;

  const Operand left{a, a_leading, a_is_plain};
  const Operand right{b, b_leading, b_is_plain};
  const bool launched = stand_in::launch_product([=, alpha = *alpha, beta = *beta] {
    std::vector<float> packed(m * k);  // Without gaps and by columns, so that the sums vectorise.
    for (int64_t i = 0; i < m * k; ++i) packed[i] = left.at(i % m, i / m);
    for (int64_t column = 0; column < n; ++column) {
      float* sums = c + column * c_leading;
      for (int64_t row = 0; row < m; ++row) sums[row] = beta == 0 ? 0 : beta * sums[row];
      for (int64_t term = 0; term < k; ++term) {
        const float factor = alpha * right.at(term, column);
        for (int64_t row = 0; row < m; ++row) sums[row] += factor * packed[row + term * m];
      }
    }
  });
  return launched ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
