// The libraries' only file for nvcc. It instantiates one entry point for each shared kernel.

#include "cuda/launch.hpp"
#include "kernels/threads.hpp"

namespace millstream::detail {

using kernels::Index;

template <class K>
__global__ void gpu_entry(kernels::Threads<K> threads) {
  threads(Index{blockIdx.x} * blockDim.x + threadIdx.x);
}

namespace {

struct Launch {
  template <class K>
  cudaError_t operator()(const K& kernel) const {
    constexpr unsigned block = 256;
    kernels::Threads<K> threads{kernel, rows, width};
    if (threads.count() == 0) return cudaSuccess;  // An empty grid is an error.
    const dim3 grid(static_cast<unsigned>(kernels::ceil_div(threads.count(), block)));
    void* arguments[] = {&threads};
    return cudaLaunchKernel(gpu_entry<K>, grid, dim3(block), arguments, 0, cudaStreamLegacy);
  }

  Index rows;
  Index width;
};

}  // namespace

cudaError_t launch_on_gpu(const kernels::Kernel& kernel, Index rows, Index width) {
  return std::visit(Launch{rows, width}, kernel);
}

}  // namespace millstream::detail
