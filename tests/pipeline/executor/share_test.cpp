#include <algorithm>
#include <atomic>

#include "millstream/pipeline.hpp"
#include "support/support.hpp"

namespace {

using Numbers = std::vector<std::int64_t>;

struct Numbered {
  std::int64_t number;
};

void columns(const Numbered& sample, ms::Columns& out) {
  out.dense("number", sample.number);
  out.ragged("list", Numbers(sample.number % 3));
}

/// Each batch's numbers, from all the ranks, in order of size.
std::vector<Numbers> reunited(const ms::Reader<ms::Batch>& batches, int ranks, ms::OpenOptions options = {}) {
  std::vector<Numbers> all;
  for (int rank = 0; rank < ranks; ++rank) {
    options.share = {rank, ranks};
    const std::vector<ms::Batch> own = collect(batches, options);
    if (rank == 0) all.resize(own.size());
    EXPECT_EQ(own.size(), all.size());
    for (std::size_t i = 0; i < std::min(own.size(), all.size()); ++i) {
      if (own[i].size() > 0)
        std::ranges::copy(own[i]["number"].values<std::int64_t>(), std::back_inserter(all[i]));
    }
  }
  for (Numbers& numbers : all) std::ranges::sort(numbers);
  std::erase(all, Numbers());
  return all;
}

TEST(Share, GivesEverySampleToOneRankAndEveryRankEachBatch) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    ms::Random random({seed});
    const auto count = static_cast<std::int64_t>(1 + random.below(40));
    const std::size_t size = 1 + random.below(6);
    const int ranks = 2 + static_cast<int>(random.below(4));
    const auto samples =
        ms::range(count) | ms::shuffle(7) | ms::map([](std::int64_t number, ms::Random& draws) {
          if (number > 0 && draws.below(5) == 0) throw ms::Error("bad");
          return Numbered{100 * number + static_cast<std::int64_t>(draws.below(100))};
        });
    const auto length = [](const Numbered& sample) { return static_cast<std::size_t>(sample.number % 10); };
    const std::array chains{samples | ms::batch(size) | ms::pad("list") | ms::prefetch(),
                            samples | ms::take(30) | ms::batch(size, {.refill = true}),
                            samples | ms::bucket(size, length, {.bounds = {4}})};
    const ms::Reader<ms::Batch>& batches = chains[seed % 3];

    std::vector<std::string> skipped;
    const ms::OpenOptions options{
        .seed = seed,
        .chunk_size = random.below(5),
        .on_error = ms::OnError::skip,
        .max_skipped = 1,
        .on_skip = [&skipped](const ms::Error& error) { skipped.emplace_back(error.what()); }};
    const auto alone = reunited(batches, 1, options);
    const auto skipped_alone = std::exchange(skipped, {});
    ASSERT_EQ(reunited(batches, ranks, options), alone) << seed;
    ASSERT_THAT(skipped, testing::UnorderedElementsAreArray(skipped_alone)) << seed;
  }
}

TEST(Share, SparesTheMapsAndResumesAmongOtherRanks) {
  std::atomic<int> calls = 0;
  const auto batches = ms::range(100) | ms::shuffle() | ms::map([&calls](std::int64_t number) {
                         ++calls;
                         return Numbered{number};
                       }) |
                       ms::batch(8);
  collect(batches, {.share = {1, 4}});
  EXPECT_EQ(calls, 25);

  auto run = batches.open({.share = {2, 3}});
  EXPECT_EQ(run.begin()->size(), 2);
  EXPECT_EQ(run.position().samples, 8);
  auto rest = reunited(batches, 1);
  rest.erase(rest.begin());
  EXPECT_EQ(reunited(batches, 5, {.from = run.position()}), rest);
}

TEST(Share, ResumesWithTheSameAllowanceOfBadSamples) {
  const auto groups =
      ms::range(20'000) |
      ms::map([](std::int64_t number) { return number % 13 == 0 ? throw ms::Error("bad") : number; }) |
      ms::group(1000);
  ms::OpenOptions options{.on_error = ms::OnError::skip, .on_skip = [](const ms::Error&) {}};
  auto run = groups.open(options);
  for (auto group = run.begin(); run.position().items < 15; ++group) ASSERT_FALSE(group->empty());
  options.from = run.position();
  options.share = {3, 8};
  EXPECT_EQ(collect(groups, options).size(), 5);
  options.from.reset();
  options.max_skipped = 0.07;
  EXPECT_THAT(error_of([&] { collect(groups, options); }), testing::HasSubstr("over the limit of 7%"));
}

TEST(Share, IsOfTheLastGroupsAlone) {
  EXPECT_EQ(collect(ms::range(8) | ms::group(2) | ms::group(2), {.share = {1, 2}}),
            (std::vector<std::vector<Numbers>>{{{2, 3}}, {{6, 7}}}));
  EXPECT_THROW(collect(ms::range(8), {.share = {0, 2}}), std::invalid_argument);
  EXPECT_THROW(collect(ms::range(8) | ms::group(2), {.share = {2, 2}}), std::invalid_argument);
}

TEST(Share, FailsOnlyTheRankWithTheBadSample) {
  const auto groups =
      ms::range(4) |
      ms::map([](std::int64_t number) { return number == 3 ? throw ms::Error("bad") : number; }) |
      ms::group(4);
  EXPECT_EQ(collect(groups, {.share = {0, 2}}), (std::vector<Numbers>{{0, 2}}));
  EXPECT_THAT(error_of([&] { collect(groups, {.share = {1, 2}}); }), testing::HasSubstr("range:4"));
}

}  // namespace
