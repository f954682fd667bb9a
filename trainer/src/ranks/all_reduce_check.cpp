#include "millstream/trainer/detail/all_reduce_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <thread>
#include <utility>

#include "gpu_sums.hpp"

namespace millstream::detail {
namespace {

constexpr std::size_t checked_values = std::size_t{1} << 20U;
constexpr std::size_t checked_bytes = checked_values * sizeof(float);

// The terms are small whole numbers, so their sums are exact in any order.
float factor_of_rank(int rank) { return static_cast<float>(rank % 7 + 1); }

std::vector<float> known_terms(float factor) {
  std::vector<float> terms(checked_values);
  for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = factor * static_cast<float>(i % 251);
  return terms;
}

void expect_known_sums(const std::vector<float>& sums, int ranks, float weight, const char* library) {
  float factor = 0;
  for (int rank = 0; rank < ranks; ++rank) factor += weight * factor_of_rank(rank);
  if (sums != known_terms(factor))
    throw Error(fmt::format("an all-reduce through {} gave wrong sums", library));
}

void check_gpu_sums(GpuSums& sums, Gpu& gpu, std::byte* memory, Share share) {
  const std::span array(reinterpret_cast<float*>(memory), checked_values);
  for (const std::optional<float> weight : {std::optional<float>(), std::optional(0.5F)}) {
    std::vector<float> values = known_terms(factor_of_rank(share.rank));
    gpu.copy_and_wait(memory, values.data(), checked_bytes, nullptr);
    sums.sum({&array, 1}, weight);
    gpu.copy_and_wait(values.data(), memory, checked_bytes, nullptr);
    expect_known_sums(values, share.ranks, weight.value_or(1), "NCCL");
  }
}

}  // namespace

void check_all_reduce(const Ranks& ranks, Device device) {
  std::vector<float> values = known_terms(factor_of_rank(ranks.rank()));
  transport_of(ranks).sum(values);
  expect_known_sums(values, ranks.count(), 1, "MPI");

  if (const auto sums = connect_gpus(ranks, device)) {
    const auto gpu = open_gpu(device);
    check_gpu_sums(*sums, *gpu, gpu->allocate(checked_bytes).get(), ranks.share());
  }
}

void check_all_reduce_on_gpus(int gpus) {
  // What can fail on one GPU alone comes before the threads, which would wait for each other.
  std::vector<std::packaged_task<void()>> tasks;
  const std::string id = open_gpu_sums(Device::cuda())->make_id();
  for (int index = 0; index < gpus; ++index) {
    const auto gpu = open_gpu(Device::cuda(index));
    tasks.emplace_back([id, gpu, share = Share{index, gpus}, sums = open_gpu_sums(gpu->device()),
                        memory = gpu->allocate(checked_bytes)]() mutable {
      const auto own = std::move(sums);  // Closing may wait for the other ranks, so each thread does its own.
      own->connect(id, share);
      check_gpu_sums(*own, *gpu, std::exchange(memory, nullptr).get(), share);
    });
  }

  std::vector<std::future<void>> results;
  for (auto& task : tasks) {
    results.push_back(task.get_future());
    std::thread(std::move(task)).detach();  // One that hangs could not be joined.
  }
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  const auto late = std::ranges::count_if(
      results, [&](auto& result) { return result.wait_until(deadline) != std::future_status::ready; });
  for (auto& result : results) {
    if (result.wait_until(deadline) == std::future_status::ready) result.get();
  }
  if (late > 0) {
    throw Error("an all-reduce through NCCL did not end within a minute",
                "with NCCL_DEBUG=WARN in the environment, NCCL says more");
  }
}

}  // namespace millstream::detail
