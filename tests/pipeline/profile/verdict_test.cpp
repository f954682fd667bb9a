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
  return {
      .stages = {{.name = "list", .items = 1000, .cpu_seconds = 1, .serial = true},
                 {.name = "decode", .items = 1000, .bytes = 5'000'000, .cpu_seconds = 5, .cacheable = true},
                 {.name = "distort", .items = 1000, .cpu_seconds = 3}},
      .consumer = {.name = "consumer", .cpu_seconds = 1, .starved_seconds = 9},
      .samples = 1000,
      .seconds = 10};
}

TEST(Verdict, ExpectsMoreCoresToHelpUntilASerialStageIsBusy) {
  const ms::Profile profile = made_up_profile();
  EXPECT_DOUBLE_EQ(expected_rate(profile, 1), 100);
  EXPECT_DOUBLE_EQ(expected_rate(profile, 2), 200);
  EXPECT_DOUBLE_EQ(expected_rate(profile, 64), 1000);
  EXPECT_DOUBLE_EQ(expected_rate_with_cache(profile).value_or(0), 200);
  EXPECT_THAT(
      verdict(profile).sentences,
      testing::ElementsAre(
          "The run gave 100 samples a second.",
          "The stage decode limits the rate: it takes 56% of the reader's CPU time.",
          "Give that stage less to do.", "Expect about 200 samples a second on 2 cores, and 400 on 4.",
          "A cache after decode would give later passes at most 200 a second, for 5 kB a sample."));
}

TEST(Verdict, GivesOnlyABoundForTinySamples) {
  ms::Profile profile = made_up_profile();
  profile.samples = 10'000'000;
  EXPECT_THAT(verdict(profile).sentences, Contains(HasSubstr("upper bound")));
}

TEST(Verdict, ExpectsNothingOfMoreCoresWhenStorageIsTheLimit) {
  ms::Profile profile = made_up_profile();
  profile.seconds = 100;
  profile.consumer.starved_seconds = 99;
  profile.stages.push_back(
      {.name = "read", .items = 1000, .asleep_seconds = 6400, .blocking = true, .most_calls = 64});
  EXPECT_EQ(verdict(profile).bottleneck, "storage");
  EXPECT_DOUBLE_EQ(expected_rate(profile, 8), 10);
  EXPECT_THAT(verdict(profile).sentences, Contains("More cores would not help the reader."));

  profile.stages.back().blocking = false;
  EXPECT_EQ(verdict(profile).bottleneck, "read");
  EXPECT_THAT(verdict(profile).sentences, Contains(HasSubstr("Blocking::always")));
}

TEST(Verdict, SaysWhenTheStagesDoNotExplainTheTime) {
  ms::Profile profile = made_up_profile();
  profile.seconds = 40;
  EXPECT_THAT(verdict(profile).sentences, Contains(HasSubstr("accounts for only 25% of the time")));
  profile.start_seconds = 30;
  EXPECT_THAT(verdict(profile).sentences, Contains(HasSubstr("first item of a pass took 75%")));
  profile.consumer = {.name = "consumer", .asleep_seconds = 20, .starved_seconds = 20};
  EXPECT_THAT(verdict(profile).sentences, Contains(HasSubstr("though it waits for input 50% of the time")));
  EXPECT_THAT(verdict(profile).sentences, Contains(HasSubstr("first item of a pass")));
  EXPECT_THAT(to_string(ms::Profile()), HasSubstr("no sample"));
}

}  // namespace
