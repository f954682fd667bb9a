#include "cuda/staging.hpp"

#include "pipeline/gpu/test_gpu.hpp"
#include "support/support.hpp"

namespace {

using ms::detail::Staging;
using namespace std::chrono_literals;

/// Uploads arrays of `bytes` from one buffer and overwrites that buffer after each. The GPU starts when all
/// are queued, or after `hold`.
int count_corrupt_uploads(TestGpu& gpu, std::size_t bytes, int count, std::chrono::milliseconds hold) {
  Staging staging(gpu);
  std::vector<std::string> on_gpu(count, std::string(bytes, '\0'));
  std::string source;
  std::promise<void> go;
  gpu.consumer()->queue([hold, ready = go.get_future().share()] { ready.wait_for(hold); });
  for (int i = 0; i < count; ++i) {
    source.assign(bytes, static_cast<char>('a' + i));
    staging.upload(on_gpu[i].data(), source.data(), bytes);
  }
  go.set_value();
  gpu.consumer()->mark().wait();
  int corrupt = 0;
  for (int i = 0; i < count; ++i)
    corrupt += on_gpu[i] == std::string(bytes, static_cast<char>('a' + i)) ? 0 : 1;
  return corrupt;
}

TEST(Staging, SmallUploadsDoNotWait) {
  TestGpu gpu({});
  EXPECT_EQ(count_corrupt_uploads(gpu, 1001, 20, 10s), 0);
  EXPECT_EQ(gpu.consumer_blocks, 0);
}

TEST(Staging, DeliversMoreThanItHolds) {
  for (const std::size_t bytes : {Staging::capacity / 3, Staging::capacity, Staging::capacity + 1}) {
    TestGpu gpu({});
    EXPECT_EQ(count_corrupt_uploads(gpu, bytes, 7, 50ms), 0) << bytes;
  }
}

TEST(Staging, NeedsToWaitBeforeItFillsABufferAgain) {
  TestGpu gpu({.ignore = TestGpu::Ignore::host_wait});
  EXPECT_GT(count_corrupt_uploads(gpu, Staging::capacity, 3, 10s), 0);
}

}  // namespace
