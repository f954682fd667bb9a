// Large batches through batch | prefetch, collation included, against bare pinned copies of as many bytes.
// Each iteration is one round of each.

#include <benchmark/benchmark.h>
#include <cuda_runtime_api.h>

#include <stdexcept>

#include "millstream/pipeline.hpp"
#include "timing.hpp"

namespace {

namespace ms = millstream;

constexpr std::int64_t sample_bytes = std::int64_t{256} * 1024;
constexpr std::int64_t batch_size = 64;
constexpr std::int64_t batch_bytes = sample_bytes * batch_size;
constexpr std::int64_t batches = 1000;

struct Sample {
  std::size_t bytes() const { return values.size(); }

  std::span<const std::uint8_t> values;
};

void columns(const Sample& sample, ms::Columns& out) { out.dense("values", sample.values); }

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

double bare_seconds() {
  void* pinned = nullptr;
  void* memory = nullptr;
  check(cudaMallocHost(&pinned, batch_bytes));
  check(cudaMalloc(&memory, batch_bytes));
  const double seconds = seconds_for([&] {
    for (int i = 0; i < batches; ++i)
      check(cudaMemcpyAsync(memory, pinned, batch_bytes, cudaMemcpyHostToDevice));
    check(cudaDeviceSynchronize());
  });
  check(cudaFree(memory));
  check(cudaFreeHost(pinned));
  return seconds;
}

void pinned_copy(benchmark::State& state) {
  if (ms::Device::best() == ms::Device::cpu()) return state.SkipWithError("there is no GPU");
  const std::vector<std::uint8_t> values(sample_bytes, 1);
  const auto reader = ms::range(batches * batch_size) |
                      ms::map([&values](std::int64_t) { return Sample{values}; }) | ms::batch(batch_size) |
                      ms::prefetch(ms::Device::cuda());
  const auto pass = [&] {
    // With more threads, the buffers in flight would be more than the pool keeps between passes.
    for (const ms::Batch& batch : reader.open({.threads = std::min(ms::available_cores(), 12)})) {
      benchmark::DoNotOptimize(batch["values"].data());
    }
    check(cudaDeviceSynchronize());
  };
  pass();  // It fills the pools.

  std::vector<double> bare_rates;
  std::vector<double> ratios;
  while (state.KeepRunning()) {
    const double bare = bare_seconds();
    bare_rates.push_back(static_cast<double>(batches * batch_bytes) / bare);
    ratios.push_back(bare / seconds_for(pass));
  }
  state.counters["bare_bytes_per_s"] = median(bare_rates);
  state.counters["ratio"] = median(ratios);
}
BENCHMARK(pinned_copy)->Iterations(7)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
