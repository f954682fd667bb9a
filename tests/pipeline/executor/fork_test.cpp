#include "millstream/pipeline/detail/fork.hpp"

#include <sys/wait.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <atomic>
#include <latch>
#include <thread>

#include "millstream/pipeline.hpp"
#include "support/support.hpp"

namespace {

/// Whether `check` holds in a forked child, within a minute.
bool holds_in_a_fork(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

class Fork : public testing::Test {
  void SetUp() override {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "the sanitizer's allocator may be locked at a fork";
#endif
  }
};

TEST_F(Fork, WaitsForWhoeverHoldsAMutex) {
  ms::detail::ForkSafeMutex outer;
  ms::detail::ForkSafeMutex inner;
  bool finished = false;
  std::latch held(1);
  const std::jthread holder([&] {
    const std::scoped_lock first(outer);
    held.count_down();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const std::scoped_lock second(inner);
    finished = true;
  });
  held.wait();
  EXPECT_TRUE(holds_in_a_fork([&] {
    const std::scoped_lock lock(outer);
    return finished && ms::detail::is_forked();
  }));
  EXPECT_FALSE(ms::detail::is_forked());
}

TEST_F(Fork, InTheMiddleOfABusyRunLeavesAChildThatReadsTheSameChain) {
  // The cache and the prefetch's buffers belong to the chain, so the child inherits their locks.
  const auto batches = ms::range(64) | ms::shuffle() |
                       ms::map({.name = "square", .version = "1"}, [](std::int64_t n) { return n * n; }) |
                       ms::cache() | ms::batch(2) | ms::prefetch();
  const auto read = [&batches] {
    std::uint64_t hash = 0;
    for (const ms::Batch& batch : batches.open({.threads = 2, .chunk_size = 1})) hash = digest(batch, hash);
    return hash;
  };
  const std::uint64_t expected = read();
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) EXPECT_EQ(read(), expected);
  });
  for (int child = 0; child < 200; ++child) ASSERT_TRUE(holds_in_a_fork([&] { return read() == expected; }));
}

TEST_F(Fork, InsideTheProgramsOwnArenaHarmsNeitherSide) {
  const auto reads = [] { return collect(ms::range(10)).size() == 10; };
  ASSERT_TRUE(reads());
  tbb::task_arena(2).execute([&] { EXPECT_TRUE(holds_in_a_fork(reads)); });
  EXPECT_TRUE(reads());
}

TEST_F(Fork, LeavesAChildThatRunsMapsOnAsManyThreadsAsItAsksFor) {
  const auto most_at_once = [] {
    std::latch together(3);
    std::atomic<int> running = 0;
    const auto counts = collect(ms::range(60) | ms::map([&](std::int64_t n) {
                                  const int count = ++running;
                                  if (n < 3) together.arrive_and_wait();
                                  std::this_thread::yield();
                                  --running;
                                  return count;
                                }),
                                {.threads = 3, .chunk_size = 1});
    return std::ranges::max(counts);
  };
  EXPECT_EQ(most_at_once(), 3);
  EXPECT_TRUE(holds_in_a_fork([&] { return most_at_once() == 3; }));
}

}  // namespace
