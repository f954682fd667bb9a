// The libraries' only file for nvcc. It instantiates one entry point for each shared kernel.

#include <cooperative_groups.h>

#include "kernels/block_wide.hpp"
#include "runtime.hpp"

namespace millstream::detail {

using kernels::block_threads;
using kernels::Index;
using kernels::Link;

template <class K>
__global__ void gpu_entry(kernels::Blocks<K> blocks) {
  blocks(blockIdx.x);
}

__global__ void __launch_bounds__(block_threads) gpu_recurrence(const Link* links, Index count) {
  constexpr unsigned words = sizeof(Link) / sizeof(Index);
  __shared__ Index current[words];
  const auto word_of = [&](Index link) {
    return link < count && threadIdx.x < words ? reinterpret_cast<const Index*>(links + link)[threadIdx.x]
                                               : 0;
  };
  Index word = word_of(0);
  for (Index link = 0; link < count; ++link) {
    if (threadIdx.x < words) current[threadIdx.x] = word;
    word = word_of(link + 1);  // It arrives while this link runs.
    cooperative_groups::this_grid().sync();
    const kernels::LinkTiles tiles(*reinterpret_cast<const Link*>(current));
    const Index tile_count = tiles.count();
    for (Index tile = blockIdx.x; tile < tile_count; tile += gridDim.x) tiles(tile);
    __syncthreads();
  }
}

namespace {

struct Launch {
  template <class K>
  cudaError_t operator()(const K& kernel) const {
    kernels::Blocks<K> blocks{kernel, rows, width};
    if (blocks.count() == 0) return cudaSuccess;  // An empty grid is an error.
    void* arguments[] = {&blocks};
    return cudaLaunchKernel(gpu_entry<K>, dim3(static_cast<unsigned>(blocks.count())), dim3(block_threads),
                            arguments, 0, cudaStreamLegacy);
  }

  Index rows;
  Index width;
};

}  // namespace

cudaError_t start_runtime(RuntimeFacts& facts) {
  int device = 0;
  cudaDeviceProp properties{};
  cudaError_t status = cudaFree(nullptr);  // This starts the runtime.
  if (status == cudaSuccess) status = cudaRuntimeGetVersion(&facts.version);
  if (status == cudaSuccess) status = cudaGetDevice(&device);
  if (status == cudaSuccess) status = cudaGetDeviceProperties(&properties, device);
  facts.capability = 10 * properties.major + properties.minor;
  if (status != cudaSuccess || facts.capability < least_capability || properties.cooperativeLaunch == 0)
    return status;
  int blocks = 0;
  status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, gpu_recurrence, block_threads, 0);
  facts.recurrence_blocks = Index{blocks} * properties.multiProcessorCount;
  return status;
}

cudaError_t download_from_gpu(void* to, const void* from, std::size_t bytes) {
  return cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost);
}

cudaError_t launch_on_gpu(const kernels::Kernel& kernel, Index rows, Index width) {
  return std::visit(Launch{rows, width}, kernel);
}

cudaError_t launch_recurrence(const Link* links, Index count, Index blocks) {
  void* arguments[] = {&links, &count};
  return cudaLaunchCooperativeKernel(gpu_recurrence, dim3(static_cast<unsigned>(blocks)), dim3(block_threads),
                                     arguments, 0, cudaStreamLegacy);
}

}  // namespace millstream::detail
