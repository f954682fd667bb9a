// The word readers against a bare loop. Each iteration is one pass of each, so drift hits both alike.
//
//     words_bench jpeg/labels.txt png/gt.txt

#include <benchmark/benchmark.h>

#include <iostream>
#include <numeric>
#include <opencv2/core.hpp>

#include "bare_loop.hpp"
#include "millstream/datasets.hpp"
#include "timing.hpp"

namespace {

namespace ms = millstream;

struct Delivery {
  std::size_t bytes() const { return batch.bytes() + floats.total() * sizeof(float); }

  ms::Batch batch;
  cv::Mat floats;
};

ms::Reader<Delivery> make_reader(const std::string& list, const Workload& workload) {
  const auto convert = [workload](ms::Batch batch) {
    Delivery delivery{std::move(batch)};
    const auto pixels = delivery.batch["image"].values<std::uint8_t>();
    if (workload.to_float) {
      cv::_InputArray(pixels.data(), static_cast<int>(pixels.size()))
          .getMat()
          .convertTo(delivery.floats, CV_32F, 1.0 / 255);
    }
    return delivery;
  };
  const auto words = ms::label_list(list);
  return words | ms::shuffle(1000) | ms::decode_image({.color = ms::Color::gray, .exact = true}) |
         ms::resize({.width = Workload::width, .height = Workload::height}) |
         ms::encode_label(ms::LabelDictionary::build(words)) | ms::batch(Workload::batch_size) |
         ms::map("to_float", convert) | ms::prefetch();
}

std::uint64_t sum_of_pixels(const ms::Reader<Delivery>& reader) {
  std::uint64_t sum = 0;
  for (const Delivery& delivery : reader.open()) {
    const auto pixels = delivery.batch["image"].values<std::uint8_t>();
    sum = std::accumulate(pixels.begin(), pixels.end(), sum);
  }
  return sum;
}

void compare(benchmark::State& state, const std::string& list, Workload workload) {
  const auto reader = make_reader(list, workload);
  std::vector<std::string> paths;
  for (auto& word : (ms::label_list(list) | ms::shuffle()).open())
    paths.push_back(std::move(word.input.path));
  if (run_bare_loop(paths, {.checksum = true}) != sum_of_pixels(reader)) {
    return state.SkipWithError("the reader and the bare loop give different pixels");
  }

  std::vector<double> bare_rates;
  std::vector<double> reader_rates;
  std::vector<double> ratios;
  while (state.KeepRunning()) {
    const double bare = seconds_for([&] { run_bare_loop(paths, workload); });
    const double ours = seconds_for([&] {
      auto run = reader.open({.pass = ratios.size(), .threads = Workload::threads});
      for (Delivery& delivery : run) benchmark::DoNotOptimize(delivery);
    });
    bare_rates.push_back(static_cast<double>(paths.size()) / bare);
    reader_rates.push_back(static_cast<double>(paths.size()) / ours);
    ratios.push_back(bare / ours);
  }
  state.counters["bare_per_s"] = median(bare_rates);
  state.counters["reader_per_s"] = median(reader_rates);
  state.counters["ratio"] = median(ratios);
}

}  // namespace

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns what is registered with it.
int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc < 2) {
    std::cerr << "usage: words_bench [benchmark flags] LABEL_LIST...\n";
    return 2;
  }
  for (const std::string list : std::span(argv, argc).subspan(1)) {
    for (const bool to_float : {false, true}) {
      benchmark::RegisterBenchmark((list + (to_float ? " float32" : " uint8")).c_str(), compare, list,
                                   Workload{to_float})
          ->Iterations(51)
          ->UseRealTime()
          ->Unit(benchmark::kMillisecond);
    }
  }
  benchmark::RunSpecifiedBenchmarks();
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)
