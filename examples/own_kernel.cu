// Your own CUDA code on Millstream's batches: it takes their device pointers, and names its own stream.

#include <cstdint>
#include <iostream>

#include "millstream/pipeline.hpp"

namespace ms = millstream;

__global__ void add_up(const std::int64_t* values, std::size_t count, unsigned long long* total) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) atomicAdd(total, static_cast<unsigned long long>(values[i]));
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

int main() try {
  if (ms::Device::best() == ms::Device::cpu()) {
    std::cout << "skipped: there is no GPU\n";
    return 77;
  }

  cudaStream_t stream = nullptr;
  unsigned long long* total = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMalloc(&total, sizeof *total));
  check(cudaMemsetAsync(total, 0, sizeof *total, stream));

  constexpr std::int64_t count = 1'000'000;
  const auto batches = ms::range(count) | ms::shuffle(1000) | ms::batch(4096) |
                       ms::prefetch(ms::Device::cuda(0), {.stream = stream});
  for (const ms::Batch& batch : batches.open()) {
    // Nothing here waits. The kernel runs after the batch's copy, and the memory is not reused before it has.
    const ms::Column& values = batch["value"];
    add_up<<<16, 256, 0, stream>>>(static_cast<const std::int64_t*>(values.data()), values.size(), total);
    check(cudaGetLastError());
  }

  unsigned long long sum = 0;
  check(cudaMemcpyAsync(&sum, total, sizeof sum, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  check(cudaFree(total));
  check(cudaStreamDestroy(stream));
  std::cout << "the numbers below " << count << " add up to " << sum << '\n';
  return sum == count * (count - 1) / 2 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
