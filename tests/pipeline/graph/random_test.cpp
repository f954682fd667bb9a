#include <set>

#include "millstream/pipeline.hpp"
#include "support/support.hpp"

namespace {

using testing::ElementsAre;

// These values were worked out apart from this code. If they change, so does every user's data.
TEST(Random, KeepsItsGoldenValues) {
  ms::Random random({7, 1});
  EXPECT_EQ(random.bits(), 6028741437733620085U);
  EXPECT_EQ(random.below(1000), 400);
  EXPECT_EQ(random.uniform(), 0.0651160272336766);

  const auto order = ms::range(8) | ms::shuffle(4);
  EXPECT_THAT(collect(order, {.seed = 7, .pass = 1}), ElementsAre(1, 3, 4, 5, 2, 7, 0, 6));
  const auto draws = order | ms::map([](std::int64_t, ms::Random& random) { return random.below(100); });
  EXPECT_THAT(collect(draws, {.seed = 7, .pass = 1}), ElementsAre(27, 93, 90, 79, 48, 72, 16, 31));
}

TEST(Random, TellsKeysApart) {
  const std::set draws{ms::Random({}).bits(),     ms::Random({0}).bits(),    ms::Random({0, 0}).bits(),
                       ms::Random({0, 1}).bits(), ms::Random({1, 0}).bits(), ms::Random({1, 1}).bits()};
  EXPECT_EQ(draws.size(), 6);
}

TEST(Random, HasTheRightMoments) {
  ms::Random random({1});
  constexpr int count = 100'000;
  double uniform = 0;
  double normal = 0;
  double square = 0;
  double low = 0;
  for (int i = 0; i < count; ++i) {
    uniform += random.uniform(2, 4);
    const double x = random.normal();
    normal += x;
    square += x * x;
    // A plain remainder would land in the lowest third half of the time.
    low += random.below(3ULL << 62U) < 1ULL << 62U ? 1 : 0;
  }
  EXPECT_NEAR(uniform / count, 3, 0.01);
  EXPECT_NEAR(normal / count, 0, 0.015);
  EXPECT_NEAR(square / count, 1, 0.02);
  EXPECT_NEAR(low / count, 1.0 / 3, 0.01);
}

}  // namespace
