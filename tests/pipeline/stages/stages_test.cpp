#include <algorithm>
#include <map>
#include <memory>
#include <numeric>
#include <ranges>

#include "millstream/pipeline.hpp"
#include "support/support.hpp"

namespace {

using std::int64_t;
using testing::ElementsAre;
using testing::IsEmpty;

static_assert(std::ranges::input_range<ms::Run<int>>);

TEST(Map, ChangesEachSampleInOrder) {
  const auto texts = ms::range(3) | ms::map([](int64_t n) { return std::to_string(n * n); });
  EXPECT_THAT(collect(texts), ElementsAre("0", "1", "4"));
}

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of moved closures; LeakSanitizer does
// not.
TEST(Map, TakesAnyCallableAndAnyMovableSample) {
  struct Box {
    std::unique_ptr<int64_t> content;
    int64_t open() const { return *content; }
  };
  const auto reader = ms::range(3) | ms::map([step = std::make_unique<int>(10)](int64_t n) {
                        return Box{std::make_unique<int64_t>(n * *step)};
                      }) |
                      ms::shuffle(1) | ms::map([](auto& box) { return std::move(box); }) |
                      ms::map(&Box::open);
  EXPECT_THAT(collect(reader), ElementsAre(0, 10, 20));
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

TEST(Map, DrawsFollowTheSampleThroughFiltersAndPlainMaps) {
  const auto draw = ms::map([](int64_t, ms::Random& random) { return random.bits(); });
  const auto all = collect(ms::range(6) | draw);
  const auto odd = ms::range(6) | ms::map([](int64_t n) { return n; }) |
                   ms::filter([](int64_t n) { return n % 2 == 1; }) | ms::prefetch() | draw;
  EXPECT_THAT(collect(odd), ElementsAre(all[1], all[3], all[5]));
}

TEST(Shuffle, PermutesWithinItsWindow) {
  const auto order = collect(ms::range(1000) | ms::shuffle(10));
  EXPECT_THAT(order, testing::UnorderedElementsAreArray(collect(ms::range(1000))));
  EXPECT_FALSE(std::ranges::is_sorted(order));
  for (int64_t place = 0; place < 1000; ++place) EXPECT_LT(order[place], place + 10);
}

TEST(Shuffle, GivesEveryOrderAlike) {
  std::map<std::vector<int64_t>, int> counts;
  for (unsigned pass = 0; pass < 1200; ++pass)
    ++counts[collect(ms::range(3) | ms::shuffle(), {.pass = pass})];
  EXPECT_EQ(counts.size(), 6);
  for (const auto& [order, count] : counts) EXPECT_NEAR(count, 200, 52);  // Four deviations.
}

TEST(Group, KeepsTheShortLastGroupButNoEmptyOne) {
  EXPECT_THAT(collect(ms::range(3) | ms::group(2)), ElementsAre(ElementsAre(0, 1), ElementsAre(2)));
  EXPECT_THAT(collect(ms::range(2) | ms::group(2)), ElementsAre(ElementsAre(0, 1)));
  EXPECT_THAT(collect(ms::range(0) | ms::shuffle() | ms::group(2)), IsEmpty());
}

TEST(Stages, RejectSizesThatMeanNothing) {
  EXPECT_THROW(ms::shuffle(0), std::invalid_argument);
  EXPECT_THROW(ms::batch(0), std::invalid_argument);
  EXPECT_THROW(ms::group(0), std::invalid_argument);
  EXPECT_THROW(ms::prefetch(0), std::invalid_argument);
  EXPECT_THROW(ms::range(-1), std::invalid_argument);
  EXPECT_THROW((void)ms::range(1).open({.threads = -1}), std::invalid_argument);
}

TEST(Sequence, ReadsSeveralInputsAndMayEndBeforeThem) {
  const auto interleave = [](ms::Input<int64_t> left, ms::Input<int64_t> right) -> ms::Sequence<int64_t> {
    while (auto first = co_await left) {
      co_yield std::move(*first);
      if (auto second = co_await right) co_yield std::move(*second);
    }
  };
  const auto endless = ms::range(INT64_MAX) | ms::map([](int64_t n) { return -n - 1; });
  EXPECT_THAT(collect(ms::sequence("interleave", interleave, ms::range(3), endless)),
              ElementsAre(0, -1, 1, -2, 2, -3));
}

TEST(Run, GivesTheOriginOfTheCurrentSample) {
  auto run = (ms::items<int>({5, 6, 7}) | ms::filter([](int n) { return n == 6; })).open();
  EXPECT_EQ(to_string(run.origin()), "items:2");
}

}  // namespace
