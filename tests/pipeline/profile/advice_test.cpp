// The counts in these profiles come from real runs, and their times are made up.

#include <latch>
#include <map>

#include "millstream/pipeline.hpp"
#include "support/support.hpp"

namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr std::size_t one_mib = 1U << 20U;

ms::StageProfile& row_of(ms::Profile& profile, const std::string& name) {
  return profile.stages.at(std::ranges::find(profile.stages, name, &ms::StageProfile::name) -
                           profile.stages.begin());
}

/// As if it had taken ten seconds on four cores, with only these CPU seconds, and a consumer that only waits.
ms::Profile retimed(ms::Profile profile, const std::map<std::string, double>& costs) {
  for (ms::StageProfile& stage : profile.stages) {
    stage.cpu_seconds = costs.contains(stage.name) ? costs.at(stage.name) : 0;
    stage.asleep_seconds = 0;
  }
  profile.consumer = {.name = "consumer", .items = profile.consumer.items, .starved_seconds = 10};
  profile.seconds = 10;
  profile.start_seconds = 0;
  profile.threads = profile.cores = 4;
  profile.machine_memory = 4096 * one_mib;
  return profile;
}

template <class T>
ms::Profile whole_pass(const ms::Reader<T>& reader, std::size_t memory = 2048 * one_mib) {
  auto run = reader.open({.memory = memory, .on_warning = [](const std::string&) {}});
  EXPECT_GT(std::ranges::distance(run), 0);
  return run.profile();
}

std::vector<std::string> changes_for(const ms::Profile& profile) {
  std::vector<std::string> changes;
  for (const ms::Advice& advice : verdict(profile).advice) changes.push_back(advice.change);
  return changes;
}

std::size_t number_in(const std::string& change) {
  return std::stoull(change.substr(change.find_first_of("123456789")));
}

/// 20 MB in all.
ms::Reader<std::string> thousand_pages() {
  return ms::range(1000) | ms::map("render", [](int64_t) { return std::string(20'000, 'a'); });
}

template <class T>
std::uint64_t hits_of_second_pass(const ms::Reader<T>& cached, std::size_t memory) {
  whole_pass(cached, memory);
  ms::Profile second = whole_pass(cached, memory);
  return row_of(second, "cache_lookup").hits.value_or(0);
}

TEST(Advice, OnACacheThatFitsLeavesNothingToMakeAgain) {
  const ms::Profile profile = retimed(whole_pass(thousand_pages()), {{"render", 40}});
  EXPECT_THAT(changes_for(profile), ElementsAre("| ms::cache()"));
  EXPECT_EQ(hits_of_second_pass(thousand_pages() | ms::cache(), profile.memory_limit), 1000);
}

TEST(Advice, OnACacheThatDoesNotFitNamesTheLimitItNeedsAndWhatItGivesWithout) {
  ms::Profile profile =
      retimed(whole_pass(thousand_pages(), 16 * one_mib), {{"range", 0.1}, {"render", 39.9}});
  const std::vector<ms::Advice> advice = verdict(profile).advice;
  ASSERT_THAT(changes_for(profile), ElementsAre(HasSubstr("| ms::cache()\n.memory = "), "| ms::cache()"));
  const auto cached = thousand_pages() | ms::cache();
  const auto missed = static_cast<double>(1000 - hits_of_second_pass(cached, 16 * one_mib));
  EXPECT_NEAR(advice[1].expected_samples_per_second, 100 * 1000 / missed, 5);
  EXPECT_EQ(expected_rate_with_cache(profile), advice[1].expected_samples_per_second);
  EXPECT_EQ(hits_of_second_pass(cached, number_in(advice[0].change) * one_mib), 1000);

  row_of(profile, "render").pass_items = 1'000'000;
  EXPECT_THAT(changes_for(profile), IsEmpty());
  EXPECT_THAT(verdict(profile).sentences, Contains(HasSubstr("20.3 GB, which does not fit")));
}

TEST(Advice, OnACacheThatIsFullNamesTheLimitThatHoldsEverySample) {
  const auto cached = thousand_pages() | ms::cache();
  const ms::Profile filling = retimed(whole_pass(thousand_pages() | ms::cache()), {{"render", 40}});
  EXPECT_THAT(changes_for(filling), IsEmpty());
  EXPECT_THAT(verdict(filling).sentences, Contains(HasSubstr("still filling")));

  whole_pass(cached, 16 * one_mib);
  const auto changes = changes_for(retimed(whole_pass(cached, 16 * one_mib), {{"render", 40}}));
  ASSERT_THAT(changes, ElementsAre(testing::StartsWith(".memory = ")));
  EXPECT_EQ(hits_of_second_pass(cached, number_in(changes[0]) * one_mib), 1000);
}

TEST(Advice, PromisesNoCacheUntilItKnowsHowLongAPassIs) {
  ms::Profile profile = retimed(whole_pass(thousand_pages()), {{"render", 40}});
  row_of(profile, "render").pass_items.reset();
  EXPECT_THAT(changes_for(profile), IsEmpty());
  EXPECT_THAT(verdict(profile).sentences,
              Contains(HasSubstr("room for 79,300 samples. If a pass has no more")));
  profile.memory_limit = 16 * one_mib;
  EXPECT_THAT(verdict(profile).sentences, Contains(HasSubstr("A cache would take more than 20.3 MB")));
}

TEST(Advice, PutsNoCacheWhereOneWouldBeRefusedOrSaveLittle) {
  const auto advised = [](const auto& reader, const char* costly) {
    return changes_for(retimed(whole_pass(reader), {{costly, 40}}));
  };
  const auto split = ms::flat_map({.name = "split"}, [](int64_t n) { return std::vector{n, n}; });
  const auto jitter = ms::map("jitter", [](std::string page, ms::Random&) { return page; });
  const auto trimmed = thousand_pages() | ms::filter([](const std::string&) { return true; }) |
                       ms::map("trim", [](const std::string& page) { return page.size(); });
  EXPECT_THAT(advised(ms::range(100) | split, "split"), IsEmpty());
  EXPECT_THAT(advised(thousand_pages() | jitter, "jitter"), IsEmpty());
  const ms::Profile parted = retimed(whole_pass(trimmed), {{"render", 39}, {"trim", 1}});
  EXPECT_THAT(verdict(parted).sentences, Contains(HasSubstr("`| ms::cache()` after render")));
}

TEST(Advice, OnThreadsUsesTheIdleCores) {
  ms::Profile profile = retimed(whole_pass(ms::range(10) | ms::group(2)), {{"group", 10}});
  profile.threads = 1;
  ASSERT_THAT(changes_for(profile), ElementsAre(".threads = 4"));
  EXPECT_DOUBLE_EQ(verdict(profile).advice[0].expected_samples_per_second, 4);
  EXPECT_EQ(ms::range(10).open({.threads = 4}).profile().threads, 4);
  EXPECT_THAT(changes_for(retimed(profile, {{"gather", 10}})), IsEmpty());
}

TEST(Advice, OnMemoryMakesRoomForACallOnEachThread) {
  const auto render = [](int64_t, ms::Random&) { return std::string(200'000, 'a'); };
  const ms::Profile tight =
      retimed(whole_pass(ms::range(100) | ms::map("render", render), one_mib), {{"render", 12}});
  const auto changes = changes_for(tight);
  ASSERT_THAT(changes, ElementsAre(testing::StartsWith(".memory = ")));
  EXPECT_THAT(verdict(tight).sentences, Contains(HasSubstr("little room to read ahead")));

  // Once the size of a sample is known, four calls wait for each other.
  std::latch four(4);
  const auto meet = ms::map("render", [&](int64_t n, ms::Random& random) {
    if (n >= 50 && n < 54) four.arrive_and_wait();
    return render(n, random);
  });
  auto run = (ms::range(100) | meet)
                 .open({.threads = 4, .chunk_size = 1, .memory = number_in(changes[0]) * one_mib});
  EXPECT_EQ(std::ranges::distance(run), 100);
  EXPECT_EQ(run.profile().stages[1].most_calls, 4);
}

TEST(Advice, OnAStageThatSleepsHasManyOfItsCallsUnderWay) {
  ms::Profile profile =
      retimed(whole_pass(ms::range(640) | ms::map("fetch", [](int64_t n, ms::Random&) { return n; })), {});
  row_of(profile, "fetch").asleep_seconds = 40;
  ASSERT_THAT(changes_for(profile), ElementsAre(".blocking = ms::Blocking::always"));
  EXPECT_DOUBLE_EQ(verdict(profile).advice[0].expected_samples_per_second, 64 * 16);

  std::latch all(64);
  const auto fetch = ms::map({.name = "fetch", .blocking = ms::Blocking::always}, [&all](int64_t n) {
    all.arrive_and_wait();
    return n;
  });
  ms::Profile followed = whole_pass(ms::range(64) | fetch);
  EXPECT_EQ(row_of(followed, "fetch").most_calls, 64);
}

TEST(Advice, OnACostlyFilterMovesItsWorkOffTheOneThread) {
  const auto is_even = [](int64_t n) { return n % 2 == 0; };
  const ms::Profile profile = retimed(whole_pass(ms::range(100) | ms::filter(is_even)), {{"filter", 10}});
  ASSERT_THAT(changes_for(profile), ElementsAre("| ms::map(judge)"));
  EXPECT_DOUBLE_EQ(verdict(profile).advice[0].expected_samples_per_second, 4 * 5);

  const auto judge = [is_even](int64_t n) { return std::pair(n, is_even(n)); };
  const auto judged =
      ms::range(100) | ms::map(judge) | ms::filter([](const auto& pair) { return pair.second; });
  const ms::Profile followed = retimed(whole_pass(judged), {{"map", 40}});
  EXPECT_EQ(followed.samples, profile.samples);
  EXPECT_THAT(verdict(followed).sentences, Not(Contains(HasSubstr("one thread"))));
}

TEST(Advice, OnASmallerShuffleComesOnlyWhereFillingItHoldsUpEachPass) {
  const auto slow_start = [](std::size_t size) {
    const auto pages =
        ms::range(4000) | ms::map("render", [](int64_t, ms::Random&) { return std::string(2000, 'a'); });
    ms::Profile profile = retimed(whole_pass(pages | ms::shuffle(size)), {{"render", 20}});
    profile.start_seconds = profile.consumer.starved_seconds = profile.consumer.asleep_seconds = 5;
    return profile;
  };
  const ms::Profile profile = slow_start(4000);
  ASSERT_THAT(changes_for(profile), ElementsAre("ms::shuffle(100)"));
  EXPECT_NEAR(verdict(profile).advice[0].expected_samples_per_second, 780, 10);
  EXPECT_THAT(changes_for(slow_start(100)), IsEmpty());
  EXPECT_THAT(changes_for(slow_start(1)), IsEmpty());
}

}  // namespace
