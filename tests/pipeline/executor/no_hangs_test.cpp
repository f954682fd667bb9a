// A hang fails these tests through ctest's timeout, and a leak through LeakSanitizer.

#include <atomic>
#include <future>
#include <latch>
#include <numeric>
#include <thread>

#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/cores.hpp"
#include "support/support.hpp"

namespace {

using namespace std::chrono_literals;
using std::int64_t;

const ms::Reader<int64_t>& endless() {
  static const auto numbers = ms::range(INT64_MAX);
  return numbers;
}

std::ptrdiff_t count_entries(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

TEST(NoHangs, LeavingAfterOneBatchAThousandTimesLeavesNothingBehind) {
  const auto token = std::make_shared<int>();
  const auto batches = endless() | ms::map([&token](int64_t n) { return std::pair(n, token); }) |
                       ms::shuffle(50) | ms::map([](const auto& pair) { return pair.first; }) | ms::batch(8) |
                       ms::prefetch();
  const auto threads_before = count_entries("/proc/self/task");
  for (int i = 0; i < 1000; ++i) {
    // Chunks of the usual size take milliseconds to fill.
    for (const ms::Batch& batch :
         batches.open({.threads = 1 + i % 3, .chunk_size = i % 10 == 0 ? 0U : 16U})) {
      ASSERT_EQ(batch.size(), 8);
      break;
    }
    ASSERT_EQ(token.use_count(), 1);
  }
  EXPECT_LE(count_entries("/proc/self/task"), threads_before + 8);  // oneTBB keeps its workers.
}

TEST(NoHangs, ARunThatIsNeverReadStops) {
  for (int i = 0; i < 200; ++i) {
    const auto run = (endless() | ms::skip(1) | ms::shuffle()).open();
    EXPECT_EQ(run.profile().stages.at(2).items, 0);
  }
}

TEST(NoHangs, ACancelFromAnotherThreadWakesTheConsumer) {
  for (const int threads : {1, 2}) {
    auto run = (endless() | ms::filter([](int64_t) { return false; })).open({.threads = threads});
    const std::jthread canceller([&run] {
      std::this_thread::sleep_for(20ms);
      run.cancel();
    });
    EXPECT_EQ(std::ranges::distance(run), 0);
  }
}

TEST(NoHangs, ACancelStopsAnyStageInsideItsChunk) {
  using Hold = std::function<bool(int64_t)>;
  const auto calls_of = [](const auto& make_reader) {
    std::atomic<int> calls = 0;
    std::latch entered(1);
    std::latch cancelled(1);
    const Hold hold = [&](int64_t) {
      if (++calls == 1) entered.count_down();
      cancelled.wait();
      return false;
    };
    const auto reader = make_reader(hold);
    {
      const auto run = reader.open({.threads = 1, .chunk_size = 100});
      entered.wait();
      run.cancel();
      cancelled.count_down();
    }
    return calls.load();
  };
  EXPECT_EQ(calls_of([](const Hold& hold) { return endless() | ms::map(std::cref(hold)); }), 1);
  EXPECT_EQ(calls_of([](const Hold& hold) { return endless() | ms::filter(std::cref(hold)); }), 1);
  const auto slow_source = [](const Hold& hold) {
    return ms::source<bool>("slow", [&hold](ms::Source<bool> source) -> ms::Sequence<bool> {
      for (;;) co_yield source.slot(0, [&hold] { return hold(0); });
    });
  };
  EXPECT_EQ(calls_of(slow_source), 1);
}

TEST(NoHangs, StallReportsCanBePutOffForEver) {
  const auto slow = ms::range(1) | ms::map([](int64_t n) {
                      std::this_thread::sleep_for(20ms);
                      return n;
                    });
  int reports = 0;
  collect(slow,
          {.stall_after = std::chrono::milliseconds::max(), .on_warning = [&](const auto&) { ++reports; }});
  EXPECT_EQ(reports, 0);
}

TEST(NoHangs, ManyRunsShareTheProcess) {
  const auto reader = ms::range(3000) | ms::shuffle(64) | ms::map([](int64_t n) { return n + 1; });
  const auto idle = (endless() | ms::batch(4)).open();
  std::vector<std::future<std::vector<int64_t>>> runs;
  runs.reserve(12);
  for (int i = 0; i < 12; ++i)
    runs.push_back(std::async(std::launch::async, [&] { return collect(reader); }));
  for (auto& run : runs) EXPECT_EQ(run.get(), collect(reader));
}

TEST(NoHangs, AMapMayOpenAReader) {
  const auto sums = ms::range(40) | ms::map([](int64_t n) {
                      const auto numbers = collect(ms::range(n + 1));
                      return std::accumulate(numbers.begin(), numbers.end(), int64_t{0});
                    });
  for (const int threads : {1, 8}) EXPECT_EQ(collect(sums, {.threads = threads}).back(), 780);
}

TEST(NoHangs, AStallIsReportedWithItsStageAndFile) {
  std::atomic<bool> stuck = false;
  std::latch released(1);
  const auto reader = ms::range(5) | ms::map("fetch", [&](int64_t n) {
                        if (n == 3) {
                          stuck = true;
                          released.wait();
                        }
                        return n;
                      });
  std::string report;
  bool armed = false;  // A report may have been written just before the map got stuck.
  const auto on_warning = [&](const std::string& text) {
    if (!std::exchange(armed, stuck) || !report.empty()) return;
    report = text;
    released.count_down();
  };
  EXPECT_EQ(collect(reader, {.threads = 1, .stall_after = 20ms, .on_warning = on_warning}).size(), 5);
  EXPECT_THAT(report, testing::StartsWith("range:4: fetch: still waiting for input after "));
}

TEST(NoHangs, AWaitingConsumerCanGiveUp) {
  const auto nothing = endless() | ms::filter([](int64_t) { return false; });
  int calls = 0;
  const auto on_wait = [&calls] {
    if (++calls == 2) throw ms::Error("enough");
  };
  EXPECT_EQ(error_of([&] { collect(nothing, {.on_wait = on_wait}); }), "enough");
}

TEST(Executor, RunsMapsOnAllItsThreadsAtOnce) {
  std::latch together(4);
  const auto reader = ms::range(4) | ms::map([&](int64_t n) {
                        together.arrive_and_wait();
                        return n;
                      });
  EXPECT_THAT(collect(reader, {.threads = 4}), testing::ElementsAre(0, 1, 2, 3));
}

TEST(Executor, ReadsAheadAsFarAsItsCreditsAndNoFurther) {
  const auto run = (endless() | ms::prefetch(20)).open({.threads = 2, .chunk_size = 5});
  while (run.profile().stages[0].blocked_seconds < 0.05) std::this_thread::sleep_for(5ms);
  EXPECT_EQ(run.profile().stages[0].items, 2 * 4 * 5 + 20);
}

TEST(Cores, ComeFromTheTightestQuotaOfEitherCgroupVersion) {
  const Folder root;
  EXPECT_EQ(ms::detail::cpu_quota(root.path()), std::nullopt);

  root.write("proc/self/cgroup", "0::/pods/one\n");
  root.write("sys/fs/cgroup/pods/one/cpu.max", "max 100000\n");
  EXPECT_EQ(ms::detail::cpu_quota(root.path()), std::nullopt);
  root.write("sys/fs/cgroup/pods/cpu.max", "250000 100000\n");
  root.write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  EXPECT_EQ(ms::detail::cpu_quota(root.path()), 3);

  root.write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(ms::detail::cpu_quota(root.path()), std::nullopt);
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(ms::detail::cpu_quota(root.path()), 1);
}

}  // namespace
