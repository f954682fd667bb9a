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

/// Sends the first batch over and over, so that only the crossing is timed.
ms::Sequence<ms::Batch> repeat_first(ms::Input<ms::Batch> input) {
  const auto first = co_await input;
  for (int i = 0; first && i < batches; ++i) {
    ms::Slot<ms::Batch> copy = *first;
    co_yield std::move(copy);
  }
}

void deliver(const ms::Reader<ms::Batch>& reader) {
  for (const ms::Batch& batch : reader.open()) benchmark::DoNotOptimize(batch["values"].data());
  check(cudaDeviceSynchronize());
}

void pinned_copy(benchmark::State& state) {
  if (ms::Device::best() == ms::Device::cpu()) return state.SkipWithError("there is no GPU");
  const std::vector<std::uint8_t> values(sample_bytes, 1);
  const auto collate = [&values](std::int64_t count) {
    return ms::range(count * batch_size) | ms::map([&values](std::int64_t) { return Sample{values}; }) |
           ms::batch(batch_size);
  };
  const auto whole = collate(batches) | ms::prefetch(ms::Device::cuda());
  const auto crossing =
      ms::sequence("repeat_first", repeat_first, collate(1)) | ms::prefetch(ms::Device::cuda());
  deliver(whole);  // These fill the pools.
  deliver(crossing);

  std::vector<double> bare_rates;
  std::vector<double> ratios;
  std::vector<double> crossing_ratios;
  while (state.KeepRunning()) {
    const double bare = bare_seconds();
    bare_rates.push_back(static_cast<double>(batches * batch_bytes) / bare);
    ratios.push_back(bare / seconds_for([&] { deliver(whole); }));
    crossing_ratios.push_back(bare / seconds_for([&] { deliver(crossing); }));
  }
  state.counters["bare_bytes_per_s"] = median(bare_rates);
  state.counters["percent"] = 100 * median(ratios);
  state.counters["percent_uncollated"] = 100 * median(crossing_ratios);
}
BENCHMARK(pinned_copy)->Iterations(5)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
