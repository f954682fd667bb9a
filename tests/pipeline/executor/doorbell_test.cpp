#include <atomic>
#include <thread>

#include "millstream/pipeline.hpp"
#include "support/support.hpp"

namespace {

// A hang fails this test through ctest's timeout.
TEST(Doorbell, HoldsNoChunkBackForOneThatIsStuck) {
  // Chunks come in quick succession, so the consumer dozes. Then one waits until it has taken all before it.
  std::atomic<std::int64_t> taken = 0;
  const auto numbers = ms::range(2000) | ms::map([&taken](std::int64_t n) {
                         while (n % 500 == 499 && taken < n) std::this_thread::yield();
                         return n;
                       });
  for (const std::int64_t n : numbers.open({.threads = 1, .chunk_size = 1})) ASSERT_EQ(n, taken++);
  EXPECT_EQ(taken, 2000);
}

}  // namespace
