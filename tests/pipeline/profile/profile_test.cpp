#include <nlohmann/json.hpp>

#include "millstream/pipeline.hpp"
#include "support/support.hpp"

namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

TEST(Profile, CountsEachStageThoughTheyAreFused) {
  const auto spin = [](int64_t n) {
    ms::Random random({});
    while (random.below(20'000) != 0) ++n;
    return n;
  };
  auto run = (ms::range(100) | ms::map("spin", spin) |
              ms::map("text", [](int64_t) { return std::string("abc"); }) | ms::group(8))
                 .open();
  EXPECT_EQ(std::ranges::distance(run), 13);

  ms::Profile profile = run.profile();
  std::vector<std::tuple<std::string, int, int>> counts;
  counts.reserve(profile.stages.size());
  for (const auto& stage : profile.stages) counts.emplace_back(stage.name, stage.items, stage.bytes);
  using testing::FieldsAre;
  EXPECT_THAT(counts, ElementsAre(FieldsAre("range", 100, 800), FieldsAre("spin", 100, 800),
                                  FieldsAre("text", 100, 300),
                                  FieldsAre("gather", 13, 300 + 100 * ms::detail::slot_overhead),
                                  FieldsAre("group", 13, 300 + 100 * sizeof(std::string))));
  EXPECT_GT(profile.stages[1].cpu_seconds, 0);
  EXPECT_LE(profile.waited_seconds(), profile.seconds);
  profile += run.profile();
  EXPECT_EQ(profile.stages[1].items, 200);
  EXPECT_THAT(to_string(profile), testing::ContainsRegex("spin +200 "));
}

const ms::StageProfile& stage_named(const ms::Profile& profile, const std::string& name) {
  return profile.stages.at(std::ranges::find(profile.stages, name, &ms::StageProfile::name) -
                           profile.stages.begin());
}

template <class T>
ms::Profile profile_of(const ms::Reader<T>& reader, const ms::OpenOptions& options = {}) {
  auto run = reader.open(options);
  EXPECT_GT(std::ranges::distance(run), 0);
  return run.profile();
}

TEST(Profile, CountsTheSamplesOfThisRunAlone) {
  const auto groups = ms::range(100) | ms::group(8);
  auto run = groups.open();
  EXPECT_THAT(*std::ranges::next(run.begin(), 4, run.end()), testing::Contains(32));
  const ms::Profile rest = profile_of(groups, {.from = run.position()});
  EXPECT_EQ(run.profile().samples + rest.samples, 100);
  EXPECT_EQ(run.profile().consumer.items + rest.consumer.items, 13);
}

TEST(Profile, TellsSleepFromWork) {
  const auto nap = ms::map("nap", [](int64_t n) {
    std::this_thread::sleep_for(2ms);
    return n;
  });
  const ms::StageProfile stage = stage_named(profile_of(ms::range(20) | nap), "nap");
  EXPECT_GT(stage.asleep_seconds, 0.03);
  EXPECT_LT(stage.cpu_seconds, stage.asleep_seconds);
}

TEST(Profile, GivesWhatShufflesAndCachesHold) {
  const auto text = ms::map("text", [](int64_t) { return std::string(1000, 'a'); });
  const ms::Profile profile = profile_of(ms::range(5000) | text | ms::cache() | ms::shuffle(3000));
  EXPECT_GE(stage_named(profile, "cache").memory, 5'000'000);
  EXPECT_GE(stage_named(profile, "shuffle").memory, 3'000'000);
  EXPECT_LT(stage_named(profile, "range").memory, 1'000'000);
}

TEST(Profile, ShowsMapsAsBlockedBeforeASlowConsumerAndStarvedAfterASlowSource) {
  const auto copy = ms::map("copy", [](int64_t n) { return n; });
  const auto unread = (ms::range(1'000'000) | copy).open({.chunk_size = 5});
  while (unread.profile().stages[1].blocked_seconds < 0.3) std::this_thread::sleep_for(5ms);
  EXPECT_LT(unread.profile().stages[1].starved_seconds, 0.3);

  const auto slowly = ms::filter([](int64_t) {
    std::this_thread::sleep_for(10ms);
    return true;
  });
  const ms::StageProfile fed = stage_named(profile_of(ms::range(20) | slowly | copy), "copy");
  EXPECT_GT(fed.starved_seconds, fed.blocked_seconds);
}

TEST(Profile, KnowsWhichStagesACacheCouldStandInFor) {
  const auto cacheable = [](const auto& reader) {
    std::vector<std::string> names;
    for (const ms::StageProfile& stage : profile_of(reader).stages) {
      if (stage.cacheable) names.push_back(stage.name);
    }
    return names;
  };
  const auto same = [](const char* name) { return ms::map(name, [](int64_t n) { return n; }); };
  const auto jitter = ms::map("jitter", [](int64_t n, ms::Random& random) { return n + random.below(2); });
  const auto parsed = ms::range(10) | ms::shuffle(5) | same("a") | same("b");
  EXPECT_THAT(cacheable(parsed | jitter | ms::map("c", [](uint64_t n) { return n; })), ElementsAre("a", "b"));
  EXPECT_THAT(cacheable(parsed | ms::group(2) | ms::prefetch()), ElementsAre("a", "b"));
  EXPECT_THAT(cacheable(parsed | ms::cache()), ElementsAre());
}

TEST(Profile, KnowsHowManySamplesAPassHas) {
  const auto copy = ms::map("copy", [](int64_t n) { return n; });
  const auto pass_of = [&copy](const auto& reader) {
    return profile_of(reader | copy).stages.back().pass_items;
  };
  EXPECT_EQ(pass_of(ms::range(10) | ms::shuffle(4) | ms::repeat(3)), 10);
  EXPECT_EQ(pass_of(ms::chain(ms::range(10) | copy, ms::range(7) | ms::shuffle(4))), 17);
  EXPECT_EQ(pass_of(ms::range(10) | ms::flat_map([](int64_t n) { return std::vector{n, n}; })), 20);
  EXPECT_EQ(pass_of(ms::range(1'000'000) | ms::take(5)), std::nullopt);
}

TEST(Profile, CountsTheHitsOfACache) {
  const auto cached = ms::range(100) | ms::map("copy", [](int64_t n) { return n; }) | ms::cache();
  ms::Profile profile = profile_of(cached);
  EXPECT_EQ(stage_named(profile, "cache_lookup").hits, 0);
  EXPECT_EQ(stage_named(profile, "copy").hits, std::nullopt);
  profile += profile_of(cached);
  EXPECT_THAT(to_string(profile), testing::HasSubstr("cache hits: 100 of 200"));
}

TEST(Profile, NamesTheSlowestSampleOnceHoweverManyPassesMeetIt) {
  const auto reader = ms::range(200) | ms::map("nap", [](int64_t n) {
                        if (n == 136) std::this_thread::sleep_for(200ms);
                        return n;
                      });
  EXPECT_TRUE(profile_of(reader).slowest.empty());
  ms::Profile profile = profile_of(reader, {.timeline = true});
  profile += profile_of(reader, {.timeline = true});
  ASSERT_FALSE(profile.slowest.empty());
  EXPECT_THAT(profile.slowest.front(), testing::FieldsAre("range:137", "nap", testing::Ge(0.2)));
  EXPECT_EQ(std::ranges::count(profile.slowest, "range:137", &ms::SlowSample::origin), 1);
}

TEST(Profile, KeepsAShortHistoryOfAnyNumberOfPasses) {
  EXPECT_TRUE(profile_of(ms::range(10)).history.empty());
  ms::Profile pass = profile_of(ms::range(10), {.timeline = true});
  pass.timeline.clear();
  ms::Profile profile;
  for (int count = 0; count < 5000; ++count) profile += pass;
  EXPECT_THAT(profile.history.size(), testing::AllOf(testing::Ge(100), testing::Le(400)));
  EXPECT_TRUE(std::ranges::is_sorted(profile.history, {}, &ms::Moment::seconds));
  EXPECT_EQ(profile.history.back().samples, 50'000);
  EXPECT_GT(profile.history.back().resident_bytes, 0);
}

TEST(Profile, KeepsATimelineOnlyIfAskedAndWritesItAsATrace) {
  const std::string name = "\"odd\"\\\n";
  const auto reader = ms::range(50) | ms::map(name, [](int64_t n) { return n; });
  EXPECT_TRUE(profile_of(reader).timeline.empty());
  ms::Profile profile = profile_of(reader, {.chunk_size = 5, .timeline = true});
  profile += profile_of(reader, {.chunk_size = 5, .timeline = true});

  int calls = 0;
  std::map<int, double> ends;
  const auto trace = nlohmann::json::parse(to_trace(profile));
  for (const auto& event : trace["traceEvents"]) {
    if (event["ph"] != "X") continue;
    if (event["name"] == name) ++calls;
    EXPECT_GE(event["ts"], ends[event["tid"]]) << "a thread does one thing at a time";
    ends[event["tid"]] = event["ts"].get<double>() + event["dur"].get<double>();
  }
  EXPECT_EQ(calls, 20);
}

}  // namespace
