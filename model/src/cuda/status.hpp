#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>
#include <fmt/format.h>

#include <array>

#include "millstream/pipeline/detail/gpu.hpp"

namespace millstream::detail {

inline void check(cudaError_t status, const char* call) {
  if (status == cudaErrorMemoryAllocation) throw OutOfGpuMemory();
  if (status != cudaSuccess) throw Error(fmt::format("{}: {}", call, cudaGetErrorString(status)));
}

inline void check(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfGpuMemory();
  if (status != CUBLAS_STATUS_SUCCESS)
    throw Error(fmt::format("{}: {}", call, cublasGetStatusString(status)));
}

inline void check(cudnnStatus_t status, const char* call) {
  if (status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED) throw OutOfGpuMemory();
  if (status == CUDNN_STATUS_SUCCESS) return;
  std::array<char, 1024> reason{};
  cudnnGetLastErrorString(reason.data(), reason.size());
  throw Error(fmt::format("{}: {} {}", call, cudnnGetErrorString(status), reason.data()));
}

}  // namespace millstream::detail
