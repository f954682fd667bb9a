#include <atomic>
#include <numeric>
#include <set>
#include <thread>

#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/shards.hpp"
#include "support/shards.hpp"

namespace {

using testing::HasSubstr;

/// Sample n of shard s holds s * 10,000 + n. It keeps count of what is read.
class MadeShards final : public ms::detail::ShardFormat {
 public:
  enum class Knows : std::uint8_t { nothing, counts, offsets };

  MadeShards(std::vector<std::uint64_t> sizes, Knows knows) : sizes(std::move(sizes)), knows_(knows) {}

  std::vector<ms::detail::Shard> shards() const override {
    std::vector<ms::detail::Shard> all;
    for (const std::uint64_t size : sizes) {
      ms::detail::Shard& shard = all.emplace_back("shard" + std::to_string(all.size()));
      shard.cursor_bytes = cursor_bytes;
      if (knows_ != Knows::nothing) shard.samples = size;
      if (knows_ == Knows::offsets) shard.seekable_bytes = size * 100'000;
    }
    return all;
  }

  std::unique_ptr<ms::detail::ShardCursor> open(std::size_t shard, std::uint64_t first,
                                                ms::detail::Memory& /*memory*/,
                                                const std::stop_token& /*stop*/) const override {
    fetched += sizes[shard];  // As a row group is.
    return std::make_unique<Cursor>(*this, shard, first);
  }

  std::vector<ms::detail::ShardSample> read(std::size_t shard, std::uint64_t first, std::uint64_t end,
                                            std::size_t /*most_bytes*/) const override {
    std::vector<ms::detail::ShardSample> samples;
    for (; first < end && samples.size() < 7; ++first) samples.push_back(sample(shard, first));
    fetched += samples.size();
    return samples;
  }

  std::vector<std::uint64_t> sizes;
  std::size_t cursor_bytes = 0;
  std::size_t padding = 0;
  std::int64_t bad_every = 0;
  std::int64_t breaks_at = -1;
  mutable std::atomic<std::uint64_t> fetched = 0;
  mutable std::atomic<int> cursors = 0;
  mutable std::atomic<int> most_cursors = 0;

 private:
  struct Cursor final : ms::detail::ShardCursor {
    Cursor(const MadeShards& format, std::size_t shard, std::uint64_t first)
        : format(&format), shard(shard), number(first) {
      const int now = ++format.cursors;
      for (int most = format.most_cursors;
           now > most && !format.most_cursors.compare_exchange_weak(most, now);)
        continue;
    }
    Cursor(const Cursor&) = delete;
    Cursor& operator=(const Cursor&) = delete;
    ~Cursor() override { --format->cursors; }

    std::optional<ms::detail::ShardSample> next() override {
      if (number >= format->sizes[shard]) return std::nullopt;
      return format->sample(shard, number++);
    }

    const MadeShards* format;
    std::size_t shard;
    std::uint64_t number;
  };

  ms::detail::ShardSample sample(std::size_t shard, std::uint64_t number) const {
    const auto value = static_cast<std::int64_t>(shard * 10'000 + number);
    if (value == breaks_at) throw ms::Error("broken");
    if (bad_every > 0 && value % bad_every == 3) return {.error = ms::Error("bad")};
    return {ms::Record{{"value", value}, {"padding", std::string(padding, ' ')}}};
  }

  Knows knows_;
};

using Knows = MadeShards::Knows;
constexpr std::array all_knowledge{Knows::nothing, Knows::counts, Knows::offsets};

ms::Reader<std::int64_t> made_values(const std::shared_ptr<MadeShards>& shards, std::size_t strands = 0) {
  return ms::detail::sharded_source(shards, {.name = "made"}, strands) |
         ms::map([](ms::Record&& record) { return record.get<std::int64_t>("value"); });
}

ms::Reader<std::int64_t> made_values(const std::vector<std::uint64_t>& sizes, Knows knows,
                                     std::size_t strands = 0) {
  return made_values(std::make_shared<MadeShards>(sizes, knows), strands);
}

std::vector<std::int64_t> stored_values(const std::vector<std::uint64_t>& sizes) {
  std::vector<std::int64_t> values;
  for (std::size_t shard = 0; shard < sizes.size(); ++shard) {
    for (std::uint64_t number = 0; number < sizes[shard]; ++number)
      values.push_back(static_cast<std::int64_t>(shard * 10'000 + number));
  }
  return values;
}

ms::OpenOptions quietly(ms::OpenOptions options = {}) {
  options.on_warning = [](const std::string&) {};
  return options;
}

/// The groups of all ranks, put together again.
std::vector<std::vector<std::int64_t>> joined_groups(const ms::Reader<std::vector<std::int64_t>>& groups,
                                                     int ranks, ms::OpenOptions options) {
  std::vector<std::vector<std::int64_t>> joined;
  for (int rank = 0; rank < ranks; ++rank) {
    options.share = {rank, ranks};
    const auto own = collect(groups, quietly(options));
    if (rank > 0) {
      EXPECT_EQ(own.size(), joined.size());
    }
    joined.resize(own.size());
    for (std::size_t group = 0; group < own.size(); ++group) {
      for (std::size_t i = 0, row = rank; i < own[group].size(); ++i, row += ranks) {
        joined[group].resize(std::max(joined[group].size(), row + 1));
        joined[group][row] = own[group][i];
      }
    }
  }
  return joined;
}

TEST(Strands, KeepTheStoredOrderUnlessTheyAreAskedFor) {
  for (const Knows knows : all_knowledge) {
    EXPECT_EQ(collect(made_values({3, 0, 2, 40}, knows)), stored_values({3, 0, 2, 40}));
    EXPECT_EQ(collect(made_values({3, 2}, knows) | ms::shuffle(1)), stored_values({3, 2}));
    EXPECT_EQ(collect(made_values({20}, knows, 8)), stored_values({20}));
    EXPECT_THAT(collect(made_values({4, 1, 1}, knows, 2)), testing::ElementsAre(0, 10'000, 1, 20'000, 2, 3));
    EXPECT_THAT(collect(made_values({0, 0}, knows) | ms::shuffle(9)), testing::IsEmpty());
  }
}

// Changing this order changes every user's batches.
TEST(Strands, HaveAFixedOrder) {
  EXPECT_THAT(collect(made_values({5, 3, 6}, Knows::nothing, 2) | ms::shuffle(6), {.seed = 1}),
              testing::ElementsAre(1, 20'002, 2, 20'000, 0, 20'001, 3, 20'003, 4, 20'004, 10'001, 20'005,
                                   10'002, 10'000));
}

TEST(Strands, GiveTheSameBatchesForAnyRanksPositionAndKnowledge) {
  for (std::uint64_t trial = 0; trial < 30; ++trial) {
    SCOPED_TRACE(trial);
    ms::Random random({trial});
    std::vector<std::uint64_t> sizes(1 + random.below(trial % 2 == 0 ? 4 : 30));
    for (std::uint64_t& size : sizes) size = random.below(4) == 0 ? random.below(2) : random.below(60);
    const std::size_t strands = random.below(7);
    const std::size_t shuffle = std::array<std::size_t, 5>{1, 2, 17, 100, SIZE_MAX}[random.below(5)];
    const std::size_t size = 1 + random.below(12);
    const auto jitter = [](std::int64_t value, ms::Random& draws) { return value * 10 + draws.below(10); };
    const auto groups = [&](Knows knows) {
      return made_values(sizes, knows, strands) | ms::shuffle(shuffle) | ms::map(jitter) |
             ms::map([](std::uint64_t value) { return static_cast<std::int64_t>(value); }) | ms::group(size);
    };

    const auto expected = collect(groups(Knows::nothing), {.seed = trial});
    std::vector<std::int64_t> values;
    for (const auto& group : expected) {
      for (const std::int64_t value : group) values.push_back(value / 10);
    }
    std::ranges::sort(values);
    ASSERT_EQ(values, stored_values(sizes));

    const auto done = static_cast<std::ptrdiff_t>(random.below(expected.size() + 1));
    const ms::Position position = position_after_items(groups(Knows::nothing), done, {.seed = trial});
    for (const Knows knows : all_knowledge) {
      const int ranks = 1 + static_cast<int>(random.below(4));
      const std::size_t memory = random.below(2) == 0 ? 0 : 2U << 20U;
      EXPECT_EQ(joined_groups(groups(knows), ranks, {.seed = trial, .memory = memory}), expected);
      EXPECT_EQ(joined_groups(groups(knows), 5 - ranks, {.memory = memory, .from = position}),
                std::vector(expected.begin() + done, expected.end()));
    }
  }
}

TEST(Strands, ServeTakeSkipAndRepeat) {
  const auto all = collect(made_values({30, 50, 7}, Knows::nothing, 4) | ms::shuffle(20));
  for (const Knows knows : all_knowledge) {
    const auto values = made_values({30, 50, 7}, knows, 4) | ms::shuffle(20);
    EXPECT_EQ(collect(values | ms::skip(33) | ms::take(21), quietly()),
              std::vector(all.begin() + 33, all.begin() + 54));
    EXPECT_THAT(collect(values | ms::skip(500), quietly()), testing::IsEmpty());
    const auto twice = collect(values | ms::repeat(2));
    const std::vector first(twice.begin(), twice.begin() + 87);
    const std::vector second(twice.begin() + 87, twice.end());
    EXPECT_NE(first, second);
    EXPECT_THAT(second, testing::UnorderedElementsAreArray(first));
  }
}

TEST(Strands, MixManyShardsInEachBatchAndDifferInEachPass) {
  const auto groups =
      made_values(std::vector<std::uint64_t>(40, 100), Knows::counts) | ms::shuffle(400) | ms::group(32);
  const auto batches = collect(groups);
  for (std::size_t i = 0; i < 100; ++i) {
    std::set<std::int64_t> shards;
    for (const std::int64_t value : batches[i]) shards.insert(value / 10'000);
    EXPECT_GE(shards.size(), 16);
  }
  EXPECT_NE(collect(groups, {.pass = 1}).front(), batches.front());

  // Even in a single shard, a sample comes at many places and in every strand.
  const auto one = made_values({200}, Knows::counts, 4) | ms::shuffle(40);
  std::set<std::ptrdiff_t> places;
  std::set<std::ptrdiff_t> strands;
  for (std::uint64_t pass = 0; pass < 60; ++pass) {
    const auto values = collect(one, {.pass = pass});
    const std::ptrdiff_t place = std::ranges::find(values, 100) - values.begin();
    places.insert(place);
    strands.insert(place % 4);
  }
  EXPECT_GT(places.size(), 25);
  EXPECT_EQ(strands.size(), 4);
}

std::set<std::int64_t> shards_among(const std::vector<std::int64_t>& values) {
  std::set<std::int64_t> shards;
  for (const std::int64_t value : values) shards.insert(value / 10'000);
  return shards;
}

TEST(Strands, AreDealtAtRandomBehindStagesThatTakeAnyOrder) {
  for (const Knows knows : all_knowledge) {
    const auto source = made_values(std::vector<std::uint64_t>(40, 30), knows);
    const auto even =
        source | ms::filter({.name = "even"}, [](std::int64_t value) { return value % 2 == 0; });
    const auto pairs = source | ms::flat_map([](std::int64_t value) { return std::vector{value, value}; });
    for (const auto& input :
         {even, pairs, even | ms::repeat(2), ms::chain(even, source), ms::mix({even, source}, {1, 1})}) {
      const auto values = input | ms::shuffle(8);
      const auto first = shards_among(collect(values | ms::take(64)));
      EXPECT_GE(first.size(), 12);
      EXPECT_NE(shards_among(collect(values | ms::take(64), {.pass = 1})), first);
      auto all = collect(values);
      EXPECT_EQ(collect(values, {.from = position_after_items(values, 100)}),
                std::vector(all.begin() + 100, all.end()));
      auto stored = collect(input);
      std::ranges::sort(all);
      std::ranges::sort(stored);
      EXPECT_EQ(all, stored);
    }
    EXPECT_EQ(collect(even | ms::shuffle(1)), collect(even));
  }
}

TEST(Strands, KeepTheStoredOrderBehindStagesThatDependOnIt) {
  const std::vector<std::uint64_t> sizes(20, 10);
  const auto expect_as_in_memory = [&](const auto& stages) {
    const auto any = ms::filter([](std::int64_t) { return true; });
    EXPECT_EQ(collect(stages(made_values(sizes, Knows::counts) | any) | ms::shuffle(8)),
              collect(stages(ms::items(stored_values(sizes)) | any) | ms::shuffle(8)));
  };
  using Values = ms::Reader<std::int64_t>;
  expect_as_in_memory(ms::take(50));
  expect_as_in_memory(ms::skip(50));
  expect_as_in_memory(ms::shard(1, 3));
  expect_as_in_memory(ms::group(3));
  expect_as_in_memory([](const Values& values) { return ms::zip(values, ms::range(200)); });
  expect_as_in_memory([](const Values& values) {
    return ms::mix({values, values | ms::take(20)}, {1, 1}, ms::Until::first_ends);
  });
}

TEST(Strands, GiveEachRankSamplesOfAllShardsInAWholeShuffle) {
  for (const Knows knows : all_knowledge) {
    const auto groups =
        made_values(std::vector<std::uint64_t>(20, 60), knows, 4) | ms::shuffle() | ms::group(1200);
    for (int rank = 0; rank < 4; ++rank)
      EXPECT_EQ(shards_among(collect(groups, quietly({.share = {rank, 4}})).at(0)).size(), 20);
  }
}

TEST(Strands, WarnOnceIfRanksThatCannotSeekDoNotDivideThem) {
  const auto warnings_of = [](Knows knows, int ranks) {
    const auto groups = made_values({20, 20, 20, 20}, knows, 4) | ms::shuffle(8) | ms::group(24);
    std::vector<std::string> warnings;
    const auto note = [&warnings](const std::string& text) { warnings.push_back(text); };
    for (std::uint64_t pass = 0; pass < 2; ++pass)
      collect(groups, {.pass = pass, .share = {0, ranks}, .on_warning = note});
    return warnings;
  };
  EXPECT_THAT(warnings_of(Knows::counts, 8),
              testing::ElementsAre(HasSubstr("8 ranks do not divide 4 strands")));
  EXPECT_THAT(warnings_of(Knows::counts, 2), testing::IsEmpty());
  EXPECT_THAT(warnings_of(Knows::offsets, 3), testing::IsEmpty());
}

TEST(Strands, LetRanksFetchOnlyTheirShareAndResumingSeek) {
  std::vector<std::uint64_t> sizes(400);
  ms::Random random({5});
  for (std::uint64_t& size : sizes) size = 20 + random.below(20);
  const std::uint64_t total = std::reduce(sizes.begin(), sizes.end());
  for (const Knows knows : {Knows::counts, Knows::offsets}) {
    const auto shards = std::make_shared<MadeShards>(sizes, knows);
    const auto groups = made_values(shards, 8) | ms::shuffle(64) | ms::group(32);
    joined_groups(groups, 4, {});
    EXPECT_LE(shards->fetched, knows == Knows::offsets ? total : total * 21 / 20);

    const ms::Position position = position_after_items(groups, total * 9 / 10 / 32, {});
    shards->fetched = 0;
    EXPECT_EQ(collect(groups, {.from = position}).size(), (total + 31) / 32 - position.items);
    EXPECT_LT(shards->fetched, total / 8);
  }
}

TEST(Strands, WithoutCountsWarnAndShareFromTheSecondPassOn) {
  const auto shards = std::make_shared<MadeShards>(std::vector<std::uint64_t>(32, 20), Knows::nothing);
  const auto groups = made_values(shards) | ms::shuffle(64) | ms::group(16);
  std::vector<std::string> warnings;
  ms::OpenOptions options{.share = {1, 4}, .on_warning = [&](const auto& text) { warnings.push_back(text); }};
  collect(groups, options);
  EXPECT_EQ(shards->fetched.exchange(0), 640);
  ++options.pass;
  collect(groups, options);
  EXPECT_EQ(shards->fetched, 160);
  EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("shard0: the shard has no index")));

  for (const std::uint64_t size : {19, 21}) {
    std::ranges::fill(shards->sizes, size);
    EXPECT_THAT(error_of([&] { collect(groups, options); }), HasSubstr("no longer has its 20 samples"));
  }
}

TEST(Strands, SkipABadSampleButNotABrokenShard) {
  for (const Knows knows : all_knowledge) {
    const auto shards = std::make_shared<MadeShards>(std::vector<std::uint64_t>{50, 50}, knows);
    shards->bad_every = 10'000;
    EXPECT_EQ(error_of(made_values(shards)), "shard0:4: made: bad");
    const auto values = made_values(shards) | ms::shuffle(20);
    EXPECT_EQ(collect(values, quietly({.on_error = ms::OnError::skip})).size(), 98);
    shards->breaks_at = 10'020;
    EXPECT_THAT(error_of([&] { collect(values, quietly({.on_error = ms::OnError::skip})); }),
                testing::EndsWith("made: broken"));
  }
}

TEST(Strands, CountCursorsAndBlocksInTheMemoryLimit) {
  const auto shards = std::make_shared<MadeShards>(std::vector<std::uint64_t>(30, 300), Knows::counts);
  shards->padding = 20'000;
  shards->cursor_bytes = 100U << 20U;
  const auto values = made_values(shards, 4) | ms::shuffle(100) | ms::take(3000);
  EXPECT_EQ(collect(values, {.memory = 450U << 20U}).size(), 3000);
  EXPECT_EQ(shards->most_cursors, 4);
  EXPECT_THAT(error_of([&] { collect(values, {.memory = 350U << 20U}); }),
              HasSubstr("reading 4 strands, whose decoders take 100M each, needs more than"));
  EXPECT_THAT(
      error_of([&] { collect(made_values({9000}, Knows::nothing) | ms::shuffle(), {.memory = 1U << 20U}); }),
      HasSubstr("it holds its whole input"));
}

TEST(Strands, OpenTheNextShardsBeforeTheyAreNeeded) {
  for (const Knows knows : {Knows::nothing, Knows::counts}) {
    const auto shards = std::make_shared<MadeShards>(std::vector<std::uint64_t>(8, 5000), knows);
    // Single slots keep the lane's own read-ahead within the first two shards.
    auto run = (made_values(shards, 2) | ms::shuffle(10)).open({.threads = 1, .chunk_size = 1});
    (void)*run.begin();
    for (int wait = 0; wait < 5000 && shards->fetched < 20'000; ++wait)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    EXPECT_GE(shards->fetched, 20'000);
  }
}

}  // namespace
