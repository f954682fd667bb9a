// What the engine itself costs per item, with stages that do next to nothing.

#include <benchmark/benchmark.h>

#include "millstream/pipeline.hpp"

namespace {

namespace ms = millstream;

void five_maps(benchmark::State& state) {
  constexpr std::int64_t count = 2'000'000;
  const auto step = ms::map([](std::int64_t n) { return n + 1; });
  const auto chain = ms::range(count) | step | step | step | step | step;
  while (state.KeepRunningBatch(count)) {
    std::int64_t sum = 0;
    for (const std::int64_t n : chain.open({.threads = static_cast<int>(state.range(0))})) sum += n;
    benchmark::DoNotOptimize(sum);
  }
}
BENCHMARK(five_maps)->ArgName("threads")->Arg(1)->Arg(2)->UseRealTime();

}  // namespace
