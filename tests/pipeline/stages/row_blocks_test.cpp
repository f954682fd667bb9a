#include "millstream/pipeline/detail/row_blocks.hpp"

#include <atomic>
#include <numeric>

#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/row_table.hpp"
#include "millstream/pipeline/detail/slab.hpp"
#include "support/support.hpp"

namespace {

using ms::detail::Row;
using ms::detail::RowBlock;
using std::int64_t;

/// Row n of a made-up file has the value n, unless that is bad. The file may break off.
struct MadeUpRows {
  using Values = std::vector<int64_t>;

  int64_t checked(int64_t n) const {
    return bad_every > 0 && n % bad_every == 3 ? throw ms::Error("bad") : n;
  }

  ms::Reader<int64_t> slots() const {
    return ms::source<int64_t>("rows", [file = *this](ms::Source<int64_t> out) -> ms::Sequence<int64_t> {
      for (int64_t n = 0; n < file.count; ++n) co_yield out.slot(n + 1, [&] { return file.checked(n); });
      if (file.breaks_off) throw ms::Error("it breaks off");
    });
  }

  static RowBlock block_of(Values values) {
    const auto rows = static_cast<std::uint32_t>(values.size());
    most_alive = std::max<int64_t>(most_alive, alive += rows);
    const auto release = [](const Values* kept) {
      alive -= std::ssize(*kept);
      delete kept;
    };
    return {0, rows, std::shared_ptr<const Values>(new Values(std::move(values)), release),
            rows * sizeof(int64_t)};
  }

  static int64_t value_of(Row row) { return static_cast<const Values*>(row.contents)->at(row.number); }

  static RowBlock copy(std::span<const Row> rows) {
    Values values;
    for (const Row row : rows) values.push_back(value_of(row));
    return block_of(std::move(values));
  }

  ms::Reader<int64_t> in_blocks() const {
    const auto blocks = [file = *this](ms::Source<RowBlock> out) -> ms::Sequence<RowBlock> {
      for (int64_t first = 0; first < file.count; first += file.block_rows) {
        Values values(std::min(file.block_rows, file.count - first));
        std::iota(values.begin(), values.end(), first);
        co_yield out.emplace(block_of(std::move(values)));
      }
      if (file.breaks_off) throw ms::Error("it breaks off");
    };
    const auto collate = [file = *this](ms::detail::BatchRows& rows) {
      Values values;
      rows.take_each(
          "rows", [](Row row) { return value_of(row) + 1; },
          [&](Row row, const ms::Origin&) { values.push_back(file.checked(value_of(row))); });
      const ms::detail::Slab slab(values.size(), std::array{values.size() * sizeof(int64_t)}, rows.context());
      std::ranges::copy(values, reinterpret_cast<int64_t*>(slab.place(0)));
      return rows.batch_of({slab.dense(0, "value", ms::DType::int64, values.size(), {})});
    };
    return offering(slots(), {.blocks = [blocks](bool) { return ms::source<RowBlock>("rows", blocks); },
                              .collate = collate,
                              .copy = copy});
  }

  ms::Reader<int64_t> table() const {
    return ms::indexed(count, [file = *this](int64_t n) { return file.checked(n); }, {.name = "rows"});
  }

  ms::Reader<int64_t> as_table() const {
    const auto values = std::make_shared<Values>(count);
    std::iota(values->begin(), values->end(), 0);
    const auto* stored = reinterpret_cast<const std::uint8_t*>(values->data());
    return offering(table(),
                    ms::detail::table_rows(
                        {.name = "rows",
                         .count = static_cast<std::uint64_t>(count),
                         .columns = {{"value", ms::DType::int64, {}, stored, 8}},
                         .check = [file = *this](std::uint64_t n) { file.checked(static_cast<int64_t>(n)); },
                         .owner = values}));
  }

  static ms::Reader<int64_t> offering(const ms::Reader<int64_t>& samples, const ms::detail::RowSource& rows) {
    return ms::Reader<int64_t>(
        ms::detail::with_offer(node_of(samples), std::make_shared<ms::detail::RowOffer>(rows)));
  }

  int64_t count = 0;
  int64_t block_rows = 1;
  int64_t bad_every = 0;
  bool breaks_off = false;
  static inline std::atomic<int64_t> alive = 0;  // Rows in blocks.
  static inline std::atomic<int64_t> most_alive = 0;
};

/// All that a consumer can see of a run.
std::vector<std::string> story_of(const ms::Reader<ms::Batch>& batches, ms::OpenOptions options) {
  std::vector<std::string> story;
  options.on_skip = [&](const ms::Error& error) { story.emplace_back(error.what()); };
  const auto described = batches | ms::map([](const ms::Batch& batch, ms::Random& random) {
                           std::string text = std::to_string(digest(batch) + random.bits());
                           for (const ms::Origin& origin : batch.origins()) text += to_string(origin);
                           return text;
                         });
  story.push_back(error_of([&] {
    auto run = described.open(options);
    for (const std::string& batch : run) story.insert(story.end(), {batch, to_string(run.position())});
  }));
  return story;
}

TEST(RowBlocks, GiveTheBatchesErrorsAndPositionsOfSlots) {
  ms::Random random({17});
  const auto one_of = [&]<class T>(std::initializer_list<T> values) {
    return values.begin()[random.below(values.size())];
  };
  for (int trial = 0; trial < 300; ++trial) {
    SCOPED_TRACE(trial);
    const bool is_table = random.below(3) == 0;
    const MadeUpRows file{static_cast<int64_t>(random.below(200)), one_of({1L, 7L, 64L}),
                          one_of({0L, 0L, 5L, 90L}), random.below(5) == 0};
    const auto shuffle = one_of({0UL, 1UL, 2UL, 13UL, 500UL, SIZE_MAX});
    const auto batch = ms::batch(one_of({1UL, 4UL, 30UL}), {.drop_last = random.below(3) == 0});
    const auto rounds = ms::repeat(one_of({1, 1, 2}));
    const bool repeats = random.below(3) == 0;
    const auto chain = [&](const ms::Reader<int64_t>& rows) {
      const auto batches = (shuffle > 0 ? rows | ms::shuffle(shuffle) : rows) | batch;
      return repeats ? batches | rounds : batches;
    };
    const auto plain = chain(is_table ? file.table() : file.slots());
    const auto fast = chain(is_table ? file.as_table() : file.in_blocks());

    ms::OpenOptions options{.seed = random.bits(), .threads = one_of({1, 2}), .max_skipped = 1};
    options.on_error = one_of({ms::OnError::fail, ms::OnError::skip});
    options.share = one_of({ms::Share{}, ms::Share{}, ms::Share{0, 2}, ms::Share{2, 3}});
    const std::vector<std::string> story = story_of(plain, options);
    ASSERT_EQ(story_of(fast, options), story);

    const std::string& stop = story[random.below(story.size())];
    if (!stop.starts_with("millstream-position")) continue;
    options.from = ms::Position::parse(stop);
    ASSERT_EQ(story_of(fast, options), story_of(plain, options));
  }
}

TEST(RowBlocks, LoseNoDrawOrSkipToACache) {
  const MadeUpRows file{.count = 50, .bad_every = 20};
  const ms::OpenOptions options{.on_error = ms::OnError::skip, .max_skipped = 1};
  const auto cached = file.as_table() | ms::batch(8) | ms::cache();
  for (int pass = 0; pass < 2; ++pass)
    EXPECT_EQ(story_of(cached, options), story_of(file.table() | ms::batch(8), options));
}

TEST(RowBlocks, AreWhatShuffleAndBatchMove) {
  auto run = (MadeUpRows{1000, 100}.in_blocks() | ms::shuffle(10) | ms::batch(500)).open();
  EXPECT_EQ(std::ranges::distance(run), 2);
  EXPECT_EQ(run.profile().stages.front().items, 10);
}

TEST(RowBlocks, KeepTheirOrderThroughCompaction) {
  const MadeUpRows file{60'000, 700};
  const auto chain = [](const ms::Reader<int64_t>& rows) {
    return rows | ms::shuffle(5000) | ms::batch(3000);
  };
  EXPECT_EQ(story_of(chain(file.in_blocks()), {}), story_of(chain(file.slots()), {}));
}

TEST(RowBlocks, ThatAShuffleHasNearlyLeftAreFreed) {
  MadeUpRows::most_alive = 0;
  const auto batches = MadeUpRows{400'000, 1000}.in_blocks() | ms::shuffle(20'000) | ms::batch(1000);
  EXPECT_EQ(std::ranges::distance(batches.open({.threads = 1, .chunk_size = 1})), 400);
  // Were a block kept until its last row had left, 150,000 would be.
  EXPECT_LT(MadeUpRows::most_alive, 90'000);
}

TEST(RowBlocks, OfATableInOrderAreSkippedWithoutAVisit) {
  // A table without columns takes no memory.
  const ms::detail::RowSource rows = ms::detail::table_rows({.name = "rows", .count = 4'000'000'000});
  const auto batches =
      MadeUpRows::offering(ms::range(4'000'000'000), rows) | ms::batch(2) | ms::skip(1'999'999'999);
  const ms::Batch last = collect(batches).at(0);
  ASSERT_EQ(last.size(), 2);
  EXPECT_EQ(last.origins()[0].line, 3'999'999'999);
  EXPECT_EQ(last.origins()[1].line, 4'000'000'000);
}

}  // namespace
