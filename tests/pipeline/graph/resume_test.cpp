#include <atomic>

#include "millstream/pipeline.hpp"
#include "support/support.hpp"

namespace {

using std::int64_t;
using testing::HasSubstr;

template <class T>
ms::Position position_after(int items, const ms::Reader<T>& reader, const ms::OpenOptions& options = {}) {
  auto run = reader.open(options);
  for (auto item = run.begin(); items > 0 && item != run.end(); ++item) --items;
  return run.position();
}

TEST(Resume, RunsNoMapOnWhatWasConsumed) {
  std::atomic<int> calls = 0;
  const auto batches = ms::range(1000) | ms::shuffle(100) |
                       ms::map([&calls](int64_t n) { return ++calls, n; }) | ms::group(10) | ms::prefetch();
  const auto all = collect(batches, {.seed = 3, .pass = 2});
  const ms::Position position = position_after(90, batches, {.seed = 3, .pass = 2});
  calls = 0;
  EXPECT_EQ(collect(batches, {.from = position}), std::vector(all.begin() + 90, all.end()));
  EXPECT_EQ(calls, 100);
}

TEST(Resume, IsRefusedForAnotherChainOrOtherData) {
  const auto chain = [](std::vector<int> data, const char* version, std::size_t size) {
    return ms::items(std::move(data)) | ms::map({.name = "f", .version = version}, std::negate()) |
           ms::group(size);
  };
  const ms::OpenOptions options{.from = position_after(1, chain({1, 2, 3}, "1", 1), {.seed = 5})};
  const auto resuming = [&](const auto& reader) { return error_of([&] { collect(reader, options); }); };
  EXPECT_EQ(resuming(chain({1, 2, 3}, "1", 1) | ms::cache() | ms::prefetch()), "no error");
  EXPECT_THAT(resuming(chain({1, 2, 4}, "1", 1)), HasSubstr("belongs to other data"));
  EXPECT_THAT(resuming(chain({1, 2, 3}, "2", 1)), HasSubstr("belongs to another chain"));
  EXPECT_THAT(resuming(chain({1, 2, 3}, "1", 2)), HasSubstr("belongs to another chain"));
  EXPECT_EQ(error_of([&] { collect(chain({1, 2, 3}, "1", 1), {.seed = 6, .from = options.from}); }),
            "the position belongs to seed 5 and pass 0");
}

TEST(Resume, MeetsTheSampleThatEndedTheRunOnceItIsRepaired) {
  bool broken = true;
  const auto reader =
      ms::range(6) | ms::map([&broken](int64_t n) { return broken && n == 3 ? throw ms::Error("bad") : n; }) |
      ms::group(2);
  ms::Position position;
  {
    auto run = reader.open();
    EXPECT_THROW((void)std::ranges::distance(run), ms::Error);
    position = run.position();
  }
  broken = false;
  EXPECT_EQ(collect(reader, {.from = position}), (std::vector<std::vector<int64_t>>{{2, 3}, {4, 5}}));
}

TEST(Position, DoesNotTellWhoCarriesOutAShuffle) {
  const auto indexable = ms::range(9);
  const auto streamed = ms::source<int64_t>("range", [](ms::Source<int64_t> out) -> ms::Sequence<int64_t> {
    for (int64_t n = 0; n < 9; ++n) co_yield out.slot(n);
  });
  const auto negated = [](const ms::Reader<int64_t>& numbers) {
    return numbers | ms::map(std::negate()) | ms::shuffle();
  };
  EXPECT_EQ(collect(negated(indexable)), collect(negated(streamed)));
  EXPECT_EQ(position_after(2, negated(indexable)).chain, position_after(2, negated(streamed)).chain);
}

// Stored positions must open for ever, so this text may not change.
TEST(Position, IsPinned) {
  const auto numbers = ms::range(100) | ms::shuffle(10) | ms::skip(1) | ms::shard(0, 2) | ms::repeat(2);
  const auto batches =
      ms::mix({ms::chain(numbers, ms::range(9) | ms::shuffle()), numbers | ms::take(7)}, {1, 0.5}) |
      ms::batch(4);
  const std::string of_0_1 =
      "millstream-position 1 seed=7 pass=1 items=3 samples=12 skipped=0 chain=8b39dbd58ba98363 "
      "data=46dcbc5f44eb3458 check=55e8d104";
  const std::string text =
      "millstream-position 1 seed=7 pass=1 items=3 samples=12 skipped=0 chain=227fae71076d9e9e "
      "data=46dcbc5f44eb3458 check=58765d60";
  EXPECT_EQ(to_string(position_after(3, batches, {.seed = 7, .pass = 1})), text);
  for (const std::string& stored : {of_0_1, text}) {
    const auto rest = collect(batches, {.from = ms::Position::parse(stored)});
    EXPECT_THAT(to_vector(rest.at(0)["value"].values<int64_t>()), testing::ElementsAre(8, 11, 27, 1));
  }
}

TEST(Position, WithProbesIsPinned) {
  const std::string text = to_string(ms::Position{1, 2, 3, 4, 5, 6, 7, "0123456789abcdef"});
  EXPECT_THAT(text,
              testing::StartsWith(
                  "millstream-position 2 seed=1 pass=2 items=3 samples=4 skipped=5 chain=0000000000000006 "
                  "data=0000000000000007 probes=0123456789abcdef check="));
  EXPECT_EQ(ms::Position::parse(text).probes, "0123456789abcdef");
  EXPECT_EQ(error_of([&] { ms::Position::parse(text.substr(0, text.size() - 20)); }),
            "the position is damaged");
}

TEST(Position, SurvivesAnEditorButNoDamage) {
  const ms::Position position{1, 2, 3, 4, 5, UINT64_MAX, 7};
  std::string text = to_string(position);
  EXPECT_EQ(ms::Position::parse("\uFEFF" + text + "\r\n"), position);
  EXPECT_EQ(error_of([&] { ms::Position::parse(text.substr(0, 60)); }), "the position is damaged");
  text[text.find("items=3") + 6] = '4';
  EXPECT_EQ(error_of([&] { ms::Position::parse(text); }), "the position is damaged");
  EXPECT_EQ(error_of([] { ms::Position::parse(""); }), "not a reader's position");
}

}  // namespace
