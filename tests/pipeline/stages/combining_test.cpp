// What the model of random chains does not cover: endless streams, misfits, and work that must not be done.

#include <atomic>
#include <set>

#include "millstream/pipeline.hpp"
#include "support/support.hpp"

namespace {

using std::int64_t;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

TEST(Slices, RunTheMapsBeforeThemOnNoOtherSample) {
  std::atomic<int> calls = 0;
  const auto counted =
      ms::range(INT64_MAX) | ms::shuffle(1) | ms::map([&calls](int64_t n) { return ++calls, n; });
  EXPECT_THAT(collect(counted | ms::group(2) | ms::skip(500) | ms::take(2)),
              ElementsAre(ElementsAre(1000, 1001), ElementsAre(1002, 1003)));
  EXPECT_THAT(collect(counted | ms::take(0)), ElementsAre());
  EXPECT_EQ(calls, 4);
  EXPECT_THAT(collect(ms::range(INT64_MAX) | ms::skip(INT64_MAX - 1) | ms::group(1000) | ms::take(INT64_MAX)),
              ElementsAre(ElementsAre(INT64_MAX - 1)));
}

TEST(Repeat, ShufflesAndDrawsAfreshInEveryRoundEvenWhenNested) {
  const auto draws = ms::range(1) | ms::repeat(3) | ms::repeat(3) |
                     ms::map([](int64_t, ms::Random& random) { return random.bits(); });
  const auto values = collect(draws);
  EXPECT_EQ(std::set(values.begin(), values.end()).size(), 9);

  const auto rounds = collect(ms::range(50) | ms::shuffle() | ms::repeat() | ms::group(50) | ms::take(2));
  EXPECT_THAT(rounds.at(0), testing::UnorderedElementsAreArray(rounds.at(1)));
  EXPECT_NE(rounds.at(0), rounds.at(1));
}

TEST(Repeat, ForEverOverNothingIsAnError) {
  const auto none = ms::filter([](int64_t) { return false; });
  EXPECT_EQ(error_of(ms::range(0) | ms::repeat()), "repeat: there is no sample to repeat");
  EXPECT_EQ(error_of(ms::range(100) | none | ms::repeat() | ms::batch(4)),
            "repeat: there is no sample to repeat");
  EXPECT_THAT(collect(ms::range(100) | none | ms::repeat(3)), ElementsAre());
}

TEST(Zip, DeliversTheCommonPartAndThenNamesTheShortInput) {
  const auto words = ms::items<std::string>({"a", "b"});
  std::vector<std::tuple<int64_t, std::string, int64_t>> rows;
  EXPECT_EQ(error_of([&] {
              for (auto& row : ms::zip(ms::range(5), words, ms::range(5)).open()) rows.push_back(row);
            }),
            "range:3: zip: input 2 ended after 2 samples, but input 1 has more");
  EXPECT_THAT(rows, ElementsAre(FieldsAre(0, "a", 0), FieldsAre(1, "b", 1)));
  EXPECT_EQ(collect(ms::zip(ms::range(2), words)).size(), 2);
  EXPECT_EQ(collect(ms::zip_shortest(ms::range(INT64_MAX), words)).size(), 2);
}

TEST(Mix, FollowsItsWeights) {
  const auto constant = [](int value) { return ms::items<int>({value}) | ms::repeat(); };
  const auto values = collect(ms::mix({constant(0), constant(1)}, {3, 1}) | ms::take(2000));
  EXPECT_NEAR(std::ranges::count(values, 1), 500, 78);  // Four deviations.
}

TEST(Chain, OfNothingIsEmpty) {
  EXPECT_THAT(collect(ms::chain(std::vector<ms::Reader<int>>())), ElementsAre());
}

TEST(Indexed, IsShuffledWithoutHoldingItsSamples) {
  const auto large =
      ms::indexed(300, [](int64_t n) { return std::string(100'000, static_cast<char>(n % 100)); });
  const auto first = ms::map([](const std::string& text) { return int64_t{text[0]}; });
  EXPECT_EQ(collect(large | ms::shuffle() | first, {.memory = 1U << 20U}),
            collect(large | first | ms::shuffle(300)));
}

TEST(Pad, MakesARaggedColumnDenseAndGivesItsLengths) {
  const auto batches = ms::items<std::vector<std::int32_t>>({{1, 2}, {}, {3, 4, 5}}) | ms::batch(3);
  const ms::Batch batch = collect(batches | ms::pad("value", {.value = -1})).at(0);
  EXPECT_THAT(batch["value"].shape(), ElementsAre(3, 3));
  EXPECT_THAT(to_vector(batch["value"].values<std::int32_t>()), ElementsAre(1, 2, -1, -1, -1, -1, 3, 4, 5));
  EXPECT_THAT(to_vector(batch["value_lengths"].values<std::int32_t>()), ElementsAre(2, 0, 3));
  EXPECT_THAT(collect(batches | ms::pad("value", {.length = 5})).at(0)["value"].shape(), ElementsAre(3, 5));

  EXPECT_EQ(error_of(batches | ms::pad("value", {.length = 2})),
            "items:3: pad: column 'value' has 3 values, more than the length of 2");
  EXPECT_THAT(error_of(batches | ms::pad("value", {.value = 0.5})),
              HasSubstr("is int32, which cannot hold 0.5"));
  EXPECT_THAT(error_of(batches | ms::pad("value") | ms::pad("value")), HasSubstr("is not ragged"));
}

TEST(Stages, RejectCountsThatMeanNothing) {
  EXPECT_THROW(ms::take(-1), std::invalid_argument);
  EXPECT_THROW(ms::skip(-1), std::invalid_argument);
  EXPECT_THROW(ms::repeat(-1), std::invalid_argument);
  EXPECT_THROW(ms::shard(2, 2), std::invalid_argument);
  EXPECT_THROW(ms::mix({ms::range(1)}, {0}), std::invalid_argument);
  EXPECT_THROW(ms::mix({ms::range(1)}, {1, 1}), std::invalid_argument);
  EXPECT_THROW(ms::bucket(1, std::identity(), {.bounds = {2, 2}}), std::invalid_argument);
}

}  // namespace
