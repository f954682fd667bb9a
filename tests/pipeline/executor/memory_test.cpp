#include <atomic>
#include <latch>
#include <thread>

#include "millstream/pipeline.hpp"
#include "support/support.hpp"

namespace {

using std::int64_t;

/// Claims a size without taking it, and counts how much is claimed at once.
class Blob {
 public:
  struct Census {
    std::atomic<std::size_t> now = 0;
    std::atomic<std::size_t> peak = 0;
  };

  Blob(Census& census, std::size_t size)
      : size_(size), claim_(&census, [size](Census* counts) { counts->now -= size; }) {
    const std::size_t now = census.now += size;
    for (std::size_t peak = census.peak; now > peak && !census.peak.compare_exchange_weak(peak, now);)
      continue;
  }

  std::size_t bytes() const { return size_; }

 private:
  std::size_t size_;
  std::shared_ptr<Census> claim_;
};

constexpr std::size_t mebibyte = 1U << 20U;

/// The peak while a slow consumer takes `count` items.
template <class T>
std::size_t peak_of(const ms::Reader<T>& reader, const Blob::Census& census, std::size_t memory) {
  int count = 0;
  for ([[maybe_unused]] const T& item :
       reader.open({.threads = 2, .memory = memory, .on_warning = [](const auto&) {}})) {
    if (count++ % 500 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return census.peak;
}

TEST(Memory, CoversReadAheadShuffleAndCacheTogether) {
  Blob::Census census;
  const auto blobs =
      ms::range(3000) | ms::map([&census](int64_t) { return Blob(census, mebibyte); }) | ms::cache();
  const std::size_t peak =
      peak_of(blobs | ms::shuffle(100) | ms::group(10) | ms::prefetch(1000), census, 256 * mebibyte);
  EXPECT_LE(peak, 256 * mebibyte);
  EXPECT_GE(peak, 100 * mebibyte);
}

TEST(Memory, HoldsWhenSamplesSuddenlyGrow) {
  Blob::Census census;
  const auto blobs =
      ms::range(40'000) | ms::map([&census](int64_t n) { return Blob(census, n < 35'000 ? 1 : mebibyte); });
  EXPECT_LE(peak_of(blobs | ms::prefetch(100'000), census, 64 * mebibyte), 64 * mebibyte);
}

TEST(Memory, HoldsBeforeTheSizeOfASampleIsKnown) {
  Blob::Census census;
  const auto blobs = ms::range(50) | ms::map([&census](int64_t) { return Blob(census, 20 * mebibyte); });
  EXPECT_LE(peak_of(blobs, census, 100 * mebibyte), 100 * mebibyte);
}

TEST(Memory, AShuffleThatCannotFitNamesALimitThatDoes) {
  Blob::Census census;
  const auto blobs =
      ms::range(3000) | ms::take(2000) | ms::map([&census](int64_t) { return Blob(census, mebibyte); });
  const auto outcome = [](const auto& reader, std::size_t memory) {
    return error_of([&] { collect(reader, {.memory = memory}); });
  };
  EXPECT_EQ(outcome(blobs | ms::shuffle(800), 128 * mebibyte),
            "shuffle: holding 800 samples needs a memory limit of about 1001M, but it is 128M");
  EXPECT_EQ(outcome(blobs | ms::shuffle(800) | ms::group(16), 1001 * mebibyte), "no error");
  EXPECT_EQ(outcome(blobs | ms::shuffle(), 128 * mebibyte),
            "shuffle: it holds its whole input, and the first 128 samples already need more than the memory "
            "limit of 128M");
  EXPECT_THAT(error_of(ms::range(INT64_MAX) | ms::shuffle()),
              testing::HasSubstr("needs a memory limit of about"));
}

TEST(Memory, AConsumerMayKeepEveryBatch) {
  const auto rows = ms::range(400) | ms::map([](int64_t n) { return std::vector<int64_t>(4096, n); });
  const auto batches = collect(rows | ms::batch(4) | ms::prefetch(), {.memory = mebibyte});
  ASSERT_EQ(batches.size(), 100);
  for (int64_t n = 0; n < 100; ++n) EXPECT_EQ(batches[n]["value"].row<int64_t>(3).back(), 4 * n + 3);
}

TEST(Memory, OfTheMachineIsThatOfItsTightestCgroup) {
  const Folder root;
  root.write("proc/self/cgroup", "0::/pods/one\n");
  root.write("sys/fs/cgroup/pods/one/memory.max", "max\n");
  root.write("sys/fs/cgroup/pods/memory.max", "4096000\n");
  EXPECT_EQ(ms::detail::machine_memory(root.path()), 4096000);
  root.write("sys/fs/cgroup/pods/one/memory.high", "2048000\n");
  EXPECT_EQ(ms::detail::machine_memory(root.path()), 2048000);
}

TEST(Blocking, MapsRunManyAtOnceWhateverTheThreads) {
  std::latch together(40);
  const auto wait = [&together](int64_t n) { return together.arrive_and_wait(), n; };
  EXPECT_EQ(collect(ms::range(40) | ms::map({.blocking = ms::Blocking::always}, wait), {.threads = 1}),
            collect(ms::range(40)));
}

TEST(Blocking, AMapThatIsSeenToWaitGetsMoreThreads) {
  std::atomic<int> waiting = 0;
  std::atomic<bool> crowded = false;
  const auto wait = [&](int64_t n) {
    if (++waiting >= 16) crowded = true;
    if (!crowded) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    --waiting;
    return n;
  };
  collect(ms::range(300) | ms::map({.blocking = ms::Blocking::sometimes}, wait), {.threads = 1});
  EXPECT_TRUE(crowded);
}

ms::Reader<std::string> list_lines(int64_t count) {
  return ms::range(count) | ms::take(count) | ms::map([](int64_t n) {
           if (n % 1000 == 7) throw ms::Error("bad");
           return std::string(n % 60, static_cast<char>(n));
         });
}

TEST(Memory, AWholeShuffleOfLinesTakesLittleMoreThanTheirText) {
  const auto lines = list_lines(200'000) | ms::shuffle();
  const auto outcome = [&](std::size_t memory) {
    return error_of([&] { collect(lines | ms::take(1), {.memory = memory}); });
  };
  EXPECT_EQ(outcome(13 * mebibyte), "no error");
  EXPECT_THAT(outcome(6 * mebibyte), testing::HasSubstr("need more than the memory limit of 6M"));
}

TEST(Memory, AWholeShuffleOfLinesGivesTheSlotsOfABufferThatNeverFills) {
  const auto drawn = [](const ms::Reader<std::string>& shuffled) {
    std::vector<std::string> events;
    const auto jittered = shuffled | ms::map([](const std::string& line, ms::Random& random) {
                            return line + std::to_string(random.bits());
                          });
    auto run =
        jittered.open({.seed = 3, .on_error = ms::OnError::skip, .on_skip = [&](const ms::Error& error) {
                         events.emplace_back(error.what());
                       }});
    for (const std::string& line : run) events.push_back(to_string(run.origin()) + line);
    return events;
  };
  const auto lines = list_lines(3000) | ms::repeat(2);
  const auto events = drawn(lines | ms::shuffle());
  EXPECT_EQ(events.size(), 6000);
  EXPECT_EQ(events, drawn(lines | ms::shuffle(1'000'000)));
}

}  // namespace
