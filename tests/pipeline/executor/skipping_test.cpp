#include "millstream/pipeline.hpp"
#include "support/support.hpp"

namespace {

using std::int64_t;
using testing::ElementsAre;

ms::Reader<int64_t> with_bad(int64_t count, const std::function<bool(int64_t)>& is_bad) {
  return ms::range(count) |
         ms::map("parse", [is_bad](int64_t n) { return is_bad(n) ? throw ms::Error("no\ngood") : n; });
}

ms::OpenOptions skipping_quietly() {
  return {.on_error = ms::OnError::skip, .on_skip = [](const ms::Error&) {}};
}

TEST(Skipping, LeavesABatchShortUnlessItIsRefilled) {
  const auto numbers = with_bad(7, [](int64_t n) { return n == 1 || n == 4 || n == 5; });
  auto run = (numbers | ms::group(2)).open(skipping_quietly());
  std::vector<std::vector<int64_t>> groups;
  for (const auto& group : run) groups.push_back(group);
  EXPECT_THAT(groups, ElementsAre(ElementsAre(0), ElementsAre(2, 3), ElementsAre(6)));
  EXPECT_EQ(run.profile().skipped, 3);
  EXPECT_THAT(collect(numbers | ms::group(2, {.refill = true}), skipping_quietly()),
              ElementsAre(ElementsAre(0, 2), ElementsAre(3, 6)));
}

TEST(Skipping, FailsPastTheStatedShare) {
  const auto outcome = [](const auto& reader) {
    return error_of([&] { collect(reader, skipping_quietly()); });
  };
  EXPECT_EQ(outcome(with_bad(2000, [](int64_t n) { return n % 10 == 9; })), "no error");
  EXPECT_EQ(outcome(with_bad(2000, [](int64_t n) { return n < 100; })), "no error");
  EXPECT_EQ(outcome(with_bad(20, [](int64_t n) { return n < 10; })), "no error");
  EXPECT_EQ(outcome(with_bad(20, [](int64_t n) { return n < 11; })),
            "11 of 20 samples have failed, which is over the limit of 10%");
  const auto always = [](int64_t) { return true; };
  EXPECT_EQ(outcome(with_bad(2, always)), "2 of 2 samples have failed, which is over the limit of 10%");
  EXPECT_EQ(outcome(with_bad(3, always) | ms::repeat()),
            "101 of 101 samples have failed, which is over the limit of 10%");
  EXPECT_EQ(outcome(with_bad(INT64_MAX, always) | ms::group(8, {.refill = true})),
            "1000 of 1000 samples have failed, which is over the limit of 10%");
}

TEST(Skipping, IsReportedThoughTheShortBatchIsDropped) {
  const auto groups = with_bad(12, [](int64_t n) { return n == 1 || n > 9; }) | ms::group(4);
  auto run =
      (groups | ms::filter([](const auto& group) { return group.size() == 4; })).open(skipping_quietly());
  EXPECT_EQ(std::ranges::distance(run), 1);
  EXPECT_EQ(run.profile().skipped, 3);
}

TEST(Skipping, AndFailingCountPositionsAlike) {
  const auto groups =
      with_bad(9, [](int64_t n) { return n == 1 || n == 2; }) | ms::group(2, {.refill = true});
  auto run = groups.open(skipping_quietly());
  EXPECT_THAT(*run.begin(), ElementsAre(0, 3));
  EXPECT_THAT(collect(groups, {.from = run.position()}),
              ElementsAre(ElementsAre(4, 5), ElementsAre(6, 7), ElementsAre(8)));
}

TEST(Skipping, DoesNotPassOverAWholeBatch) {
  const auto broken = ms::range(8) | ms::batch(4) |
                      ms::map("upload", [](const ms::Batch&) -> int { throw ms::Error("no room"); });
  EXPECT_EQ(error_of([&] { collect(broken, skipping_quietly()); }), "range:1: upload: no room");
}

TEST(Quarantine, ListsEachSampleOnceOverPassesAndPrograms) {
  const Folder folder;
  const auto numbers = with_bad(50, [](int64_t n) { return n == 7 || n == 20; });
  folder.write("bad.txt", "a note with no line end");
  for (std::uint64_t pass = 0; pass < 2; ++pass)
    collect(numbers | ms::repeat(2) | ms::batch(8),
            {.pass = pass, .on_error = ms::OnError::skip, .on_skip = ms::quarantine(folder / "bad.txt")});
  EXPECT_EQ(folder.read("bad.txt"),
            "a note with no line end\nrange:8: parse: no\\ngood\nrange:21: parse: no\\ngood\n");
  EXPECT_EQ(error_of([&] {
              collect(numbers, {.on_error = ms::OnError::skip, .on_skip = ms::quarantine("/dev/full")});
            }),
            "/dev/full: No space left on device");
}

}  // namespace
