#include <ctime>

#include "millstream/pipeline.hpp"
#include "pipeline/gpu/test_gpu.hpp"
#include "support/support.hpp"

namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::HasSubstr;

/// Counted in CPU time, so that it costs the same on a busy machine.
void burn(std::chrono::nanoseconds time) {
  const auto used = [] {
    timespec cpu{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    return std::chrono::seconds(cpu.tv_sec) + std::chrono::nanoseconds(cpu.tv_nsec);
  };
  for (const auto end = used() + time; used() < end;) {
  }
}

struct Planted {
  int64_t number;
  bool slow_to_collate;
};

void columns(const Planted& sample, ms::Columns& out) {
  if (sample.slow_to_collate) burn(1ms);
  out.dense("number", std::span(&sample.number, 1));
}

/// The verdict on a chain that is slow in one place.
std::string bottleneck_with(const std::string& slow) {
  const auto cost = [slow](const char* stage) {
    if (slow == stage) burn(1ms);
  };
  const auto step = [cost](const char* name) {
    return ms::map(name, [cost, name](int64_t n) {
      cost(name);
      return n;
    });
  };
  const auto list = [cost](ms::Source<int64_t> out) -> ms::Sequence<int64_t> {
    for (int64_t n = 0; n < 400; ++n) {
      cost("list");
      co_yield out.slot(n);
    }
  };
  const auto fetch = ms::map({.name = "fetch", .blocking = ms::Blocking::sometimes}, [slow, cost](int64_t n) {
    if (slow == "storage") std::this_thread::sleep_for(40ms);
    cost("fetch");
    return n;
  });
  const auto keep = ms::filter([cost](int64_t) {
    cost("filter");
    return true;
  });
  const auto batches = ms::source<int64_t>("list", list) | ms::shuffle(8) | fetch | step("decode") |
                       step("resize") | keep |
                       ms::map([slow](int64_t n) { return Planted{n, slow == "batch"}; }) | ms::batch(8);

  const auto gpu = std::make_shared<TestGpu>(
      TestGpu::Options{slow == "copy" ? 30'000 : 0, slow == "consumer's stream" ? 30'000 : 0});
  auto run = ms::detail::prefetch_to(batches, gpu, {.stream = gpu->consumer()}).open({.threads = 2});
  for (const ms::Batch& batch : run) {
    gpu->consumer()->queue([data = batch["number"].data()] { TestGpu::poison(data, 1); });
    if (slow == "consumer") std::this_thread::sleep_for(10ms);
  }
  return verdict(run.profile()).bottleneck;
}

TEST(Verdict, NamesABottleneckWhereverItIsPlanted) {
  for (const char* slow :
       {"list", "fetch", "decode", "resize", "filter", "batch", "storage", "copy", "consumer"})
    EXPECT_EQ(bottleneck_with(slow), slow);
  EXPECT_EQ(bottleneck_with("consumer's stream"), "consumer");
}

/// Ten seconds on one core, of which a serial source takes one, and a consumer one more.
ms::Profile made_up_profile() {
  return {.stages = {{.name = "list", .items = 1000, .cpu_seconds = 1, .serial = true, .inputs = 0},
                     {.name = "decode",
                      .items = 1000,
                      .bytes = 5'000'000,
                      .cpu_seconds = 5,
                      .cacheable = true,
                      .pass_items = 1000},
                     {.name = "distort", .items = 1000, .cpu_seconds = 3}},
          .consumer = {.name = "consumer", .items = 1000, .cpu_seconds = 1, .starved_seconds = 9},
          .samples = 1000,
          .seconds = 10,
          .memory_limit = 1U << 30U,
          .machine_memory = 1U << 31U};
}

TEST(Verdict, ExpectsOfMoreCoresWhatTheSerialShareAllows) {
  const ms::Profile profile = made_up_profile();
  EXPECT_DOUBLE_EQ(expected_rate(profile, 1), 100);
  // Midway between 5 s and Amdahl's 2 + 8 / 2 s, and then between 1 s and 2 + 8 / 64 s.
  EXPECT_DOUBLE_EQ(expected_rate(profile, 2), 1000 / 5.5);
  EXPECT_DOUBLE_EQ(expected_rate(profile, 64), 1000 / 1.5625);
  EXPECT_NEAR(expected_rate_with_cache(profile).value_or(0), 200, 0.1);
  EXPECT_THAT(
      verdict(profile).sentences,
      testing::ElementsAre("The run gave 100 samples a second.",
                           "The stage decode limits the rate: it takes 56% of the reader's CPU time.",
                           "Put `| ms::cache()` after decode, and expect about 200 samples a second in later "
                           "passes, from a cache of 5.32 MB.",
                           "Expect about 182 samples a second on 2 cores, and 471 on 8. From about 10 cores "
                           "on, the limit would be consumer, which takes 1,000 us a sample."));
}

TEST(Verdict, ExpectsNothingOfMoreCoresWhenStorageIsTheLimit) {
  ms::Profile profile = made_up_profile();
  profile.seconds = 100;
  profile.consumer.starved_seconds = 99;
  profile.stages.push_back(
      {.name = "read", .items = 1000, .asleep_seconds = 6400, .blocking = true, .most_calls = 64});
  EXPECT_EQ(verdict(profile).bottleneck, "storage");
  EXPECT_DOUBLE_EQ(expected_rate(profile, 8), 10);
  EXPECT_THAT(verdict(profile).sentences, Contains("More cores would not help."));
  EXPECT_THAT(verdict(profile).advice, testing::IsEmpty());
}

TEST(Verdict, ExpectsNothingOfMoreThreadsWhileOneHoldsTheGil) {
  ms::Profile profile = made_up_profile();
  profile.threads = profile.cores = 16;
  profile.stages = {
      profile.stages.front(),
      {.name = "parse", .items = 1000, .cpu_seconds = 10, .asleep_seconds = 150, .takes_gil = true}};
  EXPECT_THAT(verdict(profile).sentences, Contains(HasSubstr("Python runs one call at a time")));
  EXPECT_THAT(verdict(profile).sentences, Contains("More cores would not help."));
  EXPECT_THAT(verdict(profile).advice, testing::IsEmpty());
}

TEST(Verdict, SaysWhenTheStagesDoNotExplainTheTime) {
  ms::Profile profile = made_up_profile();
  profile.seconds = 40;
  EXPECT_THAT(verdict(profile).sentences, Contains(HasSubstr("accounts for only 25% of the time")));
  profile.start_seconds = 30;
  EXPECT_THAT(verdict(profile).sentences, Contains(HasSubstr("first item of a pass took 75%")));
  EXPECT_LT(expected_rate(profile, 64), 1000.0 / 30) << "no core shortens that wait";
  profile.consumer = {.name = "consumer", .items = 1000, .asleep_seconds = 20, .starved_seconds = 20};
  EXPECT_THAT(verdict(profile).sentences, Contains(HasSubstr("though it waits for input 50% of the time")));
  EXPECT_THAT(verdict(profile).sentences, Contains(HasSubstr("first item of a pass")));
  EXPECT_THAT(to_string(ms::Profile()), HasSubstr("no sample"));
}

TEST(Verdict, AdvisesNothingWhileTheConsumerHardlyWaits) {
  ms::Profile profile = made_up_profile();
  profile.consumer.starved_seconds = 0.5;
  EXPECT_EQ(verdict(profile).bottleneck, "consumer");
  EXPECT_THAT(verdict(profile).advice, testing::IsEmpty());
}

}  // namespace
