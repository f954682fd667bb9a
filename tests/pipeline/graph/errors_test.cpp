#include <ranges>

#include "millstream/pipeline.hpp"
#include "support/support.hpp"

namespace {

using std::int64_t;
using testing::ElementsAre;

auto fail_at(int64_t bad) {
  return ms::map("parse", [bad](int64_t n) { return n == bad ? throw ms::Error("no good", "mend it") : n; });
}

TEST(Errors, NameFileLineStageCauseAndHint) {
  try {
    collect(ms::range(9) | fail_at(4));
    FAIL();
  } catch (const ms::Error& error) {
    EXPECT_STREQ(error.what(), "range:5: parse: no good");
    EXPECT_EQ(std::tuple(error.file(), error.line(), error.stage(), error.cause(), error.hint()),
              std::tuple("range", 5U, "parse", "no good", "mend it"));
  }
}

TEST(Errors, KeepTheUsersExceptionInside) {
  try {
    collect(ms::range(1) | ms::map([](int64_t) -> int { throw std::range_error("too far"); }));
    FAIL();
  } catch (const ms::Error& error) {
    EXPECT_STREQ(error.what(), "range:1: map: too far");
    EXPECT_THROW(std::rethrow_if_nested(error), std::range_error);
  }
  EXPECT_EQ(error_of(ms::range(1) | ms::filter([](int64_t) -> bool { throw 3; })),
            "range:1: filter: an exception that is not a std::exception");
}

TEST(Errors, EndTheRun) {
  auto run = (ms::range(9) | fail_at(0)).open();
  EXPECT_THROW((void)(run.begin() == run.end()), ms::Error);
  EXPECT_TRUE(run.begin() == run.end());
}

TEST(Errors, PastThePartThatIsReadAreNeverSeen) {
  auto run = (ms::range(9) | fail_at(2)).open();
  std::vector<int64_t> seen;
  for (const int64_t n : run | std::views::take(2)) seen.push_back(n);
  EXPECT_THAT(seen, ElementsAre(0, 1));
}

TEST(Errors, OfASourceFollowWhatItEmitted) {
  const auto broken = ms::source<int>("tape", [](ms::Source<int> source) -> ms::Sequence<int> {
    for (int n = 0; n < 5; ++n) co_yield source.slot(0, [n] { return n; });
    throw ms::Error("it snapped");
  });
  std::vector<std::vector<int>> groups;
  EXPECT_EQ(error_of([&] {
              for (const auto& group : (broken | ms::group(2)).open()) groups.push_back(group);
            }),
            "tape: it snapped");
  EXPECT_THAT(groups, ElementsAre(ElementsAre(0, 1), ElementsAre(2, 3)));
}

TEST(Errors, OfTheExecutorItselfReachTheConsumer) {
  const auto fail = [](const void*, const std::string&, ms::detail::Chunk&,
                       ms::detail::MapCall&) -> std::shared_ptr<ms::detail::Chunk> {
    throw std::bad_alloc();
  };
  const ms::Reader<int> broken(
      ms::detail::map_chain({.name = "broken"}, {}, node_of(ms::range(5)), {nullptr, fail}));
  EXPECT_THROW(collect(broken | ms::shuffle(2)), std::bad_alloc);
}

TEST(Errors, OfASampleComeBeforeALaterOneOfItsSource) {
  const auto broken = ms::source<int64_t>("tape", [](ms::Source<int64_t> source) -> ms::Sequence<int64_t> {
    for (int64_t n = 0; n < 5; ++n) co_yield source.slot(0, [n] { return n; });
    throw ms::Error("it snapped");
  });
  EXPECT_EQ(error_of(broken | fail_at(3) | ms::batch(64)), "tape: parse: no good");
}

}  // namespace
