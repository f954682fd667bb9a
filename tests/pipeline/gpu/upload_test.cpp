#include "pipeline/gpu/test_gpu.hpp"
#include "support/records.hpp"
#include "support/support.hpp"

namespace {

using Ignore = TestGpu::Ignore;

constexpr int batch_count = 60;

std::vector<std::span<const std::byte>> arrays_of(const ms::Batch& batch) {
  std::vector<std::span<const std::byte>> arrays;
  for (const ms::Column& column : batch.columns()) {
    for (const ms::Tensor* array :
         {&static_cast<const ms::Tensor&>(column), &column.offsets, &column.inner_offsets, &column.indices}) {
      arrays.emplace_back(static_cast<const std::byte*>(array->data()), array->bytes());
    }
  }
  return arrays;
}

ms::Reader<ms::Batch> prefetched(const ms::Reader<ms::Batch>& batches, const std::shared_ptr<TestGpu>& gpu) {
  return ms::detail::prefetch_to(batches, gpu, {.stream = gpu->consumer()});
}

/// Consumes a pass as a trainer would: it queues a kernel on each batch, and lets go of the batch at once.
/// The kernel compares the batch with what the CPU gave, and then poisons it.
int count_corrupt(const ms::Reader<ms::Batch>& on_cpu, const ms::Reader<ms::Batch>& on_gpu, TestGpu& gpu) {
  const std::vector<ms::Batch> expected = collect(on_cpu);
  std::atomic<int> sound = 0;
  std::size_t index = 0;
  for (const ms::Batch& batch : on_gpu.open({.threads = 2})) {
    gpu.consumer()->queue([&sound, arrays = arrays_of(batch), wanted = arrays_of(expected.at(index++))] {
      if (std::ranges::equal(arrays, wanted, std::ranges::equal)) ++sound;
      for (const auto array : arrays) TestGpu::poison(array.data(), array.size());
    });
  }
  gpu.consumer()->mark().wait();
  return static_cast<int>(expected.size()) - sound;
}

int count_corrupt_at_every_pace(Ignore ignore) {
  int corrupt = 0;
  for (const auto& [copy, consumer] : {std::pair{3000, 0}, {0, 3000}, {500, 500}}) {
    const auto gpu = std::make_shared<TestGpu>(TestGpu::Options{copy, consumer, ignore});
    corrupt += count_corrupt(random_batches(batch_count), prefetched(random_batches(batch_count), gpu), *gpu);
  }
  return corrupt;
}

TEST(Upload, DeliversEveryLayoutWholeAtAnyPace) {
  EXPECT_EQ(count_corrupt_at_every_pace(Ignore::nothing), 0);
}

TEST(Upload, NeedsCollationToWaitForTheCopy) { EXPECT_GT(count_corrupt_at_every_pace(Ignore::host_wait), 0); }
TEST(Upload, NeedsTheCopyToWaitForTheConsumer) {
  EXPECT_GT(count_corrupt_at_every_pace(Ignore::copy_wait), 0);
}
TEST(Upload, NeedsTheConsumerToWaitForTheCopy) {
  EXPECT_GT(count_corrupt_at_every_pace(Ignore::consumer_wait), 0);
}

TEST(Upload, MakesOneCopyPerBatchFromAFewBuffersAndNeverBlocksTheConsumer) {
  const auto gpu = std::make_shared<TestGpu>(TestGpu::Options{200, 200});
  const auto reader = prefetched(random_batches(batch_count), gpu);
  for (int pass = 0; pass < 5; ++pass) EXPECT_EQ(count_corrupt(random_batches(batch_count), reader, *gpu), 0);
  EXPECT_EQ(gpu->copies, 5 * batch_count);
  EXPECT_EQ(gpu->consumer_blocks, 0);
  // Each takes a pinned and a device buffer: one batch per thread, the depth's four, and the consumer's.
  EXPECT_LE(gpu->allocations, 2 * (2 + 4 + 1));
  EXPECT_GE(gpu->allocations, 2 * (4 + 1));
}

TEST(Upload, TakesBatchesThatWereChangedOrCollatedElsewhere) {
  const auto add_column = ms::map([](const ms::Batch& batch) {
    return batch.with_columns({batch["sparse"], {ms::Tensor::from<float>({1, 2, 3, 4}, {4}), "weight"}});
  });
  const auto drop_columns =
      ms::map([](const ms::Batch& batch) { return batch.with_columns({batch["nested"]}); });
  for (const auto& batches : {random_batches(20) | add_column, random_batches(20) | drop_columns,
                              random_batches(20) | ms::prefetch()}) {
    const auto gpu = std::make_shared<TestGpu>(TestGpu::Options{200, 200});
    EXPECT_EQ(count_corrupt(batches, prefetched(batches, gpu), *gpu), 0);
    EXPECT_EQ(gpu->copies, 20);
  }
}

TEST(Upload, GivesBatchesThatKnowTheirPlaceAndOutliveTheChain) {
  const auto gpu = std::make_shared<TestGpu>(TestGpu::Options{});
  const ms::Batch batch = collect(prefetched(random_batches(3), gpu)).at(2);
  EXPECT_FALSE(gpu->consumer()->mark().valid())
      << "a batch that is not used must not hold up the consumer's stream";
  EXPECT_EQ(batch.device(), ms::Device::cuda());
  EXPECT_EQ(batch.stream(), gpu->consumer());
  EXPECT_EQ(to_string(batch.origins()[0]), "range:9");
  EXPECT_THAT(batch["dense"].shape(), testing::ElementsAre(4, 50));
  EXPECT_THROW(batch["dense"].values<float>(), std::invalid_argument);
  EXPECT_EQ(batch.host()["dense"].device(), ms::Device::cpu());

  const ms::Batch part = batch.with_columns({batch.host()["nested"], batch["dense"]});
  EXPECT_EQ(part.stream(), gpu->consumer());
  EXPECT_THROW(part.host(), std::invalid_argument);
}

TEST(Upload, NamesTheBatchSizeWhenMemoryRunsOut) {
  const auto gpu = std::make_shared<TestGpu>(TestGpu::Options{.largest_allocation = 100});
  EXPECT_EQ(error_of(prefetched(random_batches(3), gpu)),
            "range:1: prefetch: there is not enough GPU or pinned memory for a batch size of 4");
}

}  // namespace
