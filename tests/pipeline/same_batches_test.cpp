// Random chains, run by the executor and by a plain single-threaded model.

#include <numeric>

#include "millstream/pipeline.hpp"
#include "support/support.hpp"

namespace {

using std::int64_t;
using std::uint64_t;

struct Item {
  uint64_t id;
  int64_t value;
  std::string error;
};

/// A chain and, built in step with it, what it must deliver.
struct Case {
  Case(uint64_t seed, uint64_t pass, int64_t count) : seed(seed), pass(pass), reader(ms::range(count)) {
    for (int64_t n = 0; n < count; ++n) items.push_back({static_cast<uint64_t>(n), n, ""});
  }

  void add_draw() {
    const auto draw = [](int64_t n, ms::Random& random) {
      return n + static_cast<int64_t>(random.below(50));
    };
    reader = reader | ms::map(draw);
    for (Item& item : items) {
      ms::Random random({seed, pass, 0, item.id, random_stages});
      item.value = draw(item.value, random);
    }
    ++random_stages;
  }

  void add_failure(int64_t bad) {
    reader = reader | ms::map("check", [bad](int64_t n) { return n == bad ? throw ms::Error("bad") : n; });
    for (Item& item : items) {
      if (item.error.empty() && item.value == bad)
        item.error = "range:" + std::to_string(item.id + 1) + ": check: bad";
    }
  }

  void add_filter(int64_t divisor) {
    reader = reader | ms::filter([divisor](int64_t n) { return n % divisor != 0; });
    std::erase_if(items, [&](const Item& item) { return item.error.empty() && item.value % divisor == 0; });
  }

  void add_shuffle(std::size_t size) {
    reader = reader | ms::shuffle(size);
    ms::Random random({seed, pass, 0, random_stages++});
    std::vector<Item> held;
    std::vector<Item> shuffled;
    for (std::size_t next = 0; shuffled.size() < items.size();) {
      while (held.size() < size && next < items.size()) held.push_back(items[next++]);
      std::swap(held[random.below(held.size())], held.back());
      shuffled.push_back(held.back());
      held.pop_back();
    }
    items = shuffled;
  }

  void add_batch_sum(std::size_t size) {
    reader = reader | ms::batch(size) | ms::map([](const ms::Batch& batch) {
               const auto values = batch["value"].values<int64_t>();
               return std::accumulate(values.begin(), values.end(), int64_t{0});
             });
    std::vector<Item> sums;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (i % size == 0) sums.push_back({items[i].id, 0, ""});
      sums.back().value += items[i].value;
      if (sums.back().error.empty()) sums.back().error = items[i].error;
    }
    items = sums;
  }

  void add_any(ms::Random& random) {
    const auto pick = [&](int low, int high) { return low + static_cast<int>(random.below(high - low)); };
    switch (pick(0, 6)) {
      case 0:
        return add_draw();
      case 1:
        return add_failure(pick(0, 1500));
      case 2:
        return add_filter(pick(1, 9));
      case 3:
        return add_shuffle(pick(1, 300));
      case 4:
        return add_batch_sum(pick(1, 9));
      default:
        reader = reader | ms::prefetch(pick(1, 9));
    }
  }

  uint64_t seed;
  uint64_t pass;
  ms::Reader<int64_t> reader;
  std::vector<Item> items;
  uint64_t random_stages = 0;
};

TEST(SameBatches, RandomChainsMatchTheModelAtAnyThreadCountAndChunkSize) {
  int failing_cases = 0;
  for (uint64_t trial = 0; trial < 200; ++trial) {
    ms::Random random({trial});
    Case chain(trial, trial % 3, static_cast<int64_t>(random.below(800)));
    for (auto stages = random.below(7); stages > 0; --stages) chain.add_any(random);

    std::vector<int64_t> expected;
    const auto failed =
        std::ranges::find_if(chain.items, [](const Item& item) { return !item.error.empty(); });
    for (auto item = chain.items.begin(); item != failed; ++item) expected.push_back(item->value);
    const std::string expected_error = failed == chain.items.end() ? "no error" : failed->error;
    failing_cases += failed == chain.items.end() ? 0 : 1;

    for (const int threads : {1, 2, 8}) {
      const std::size_t chunk_size = random.below(2) * random.below(40);
      SCOPED_TRACE(testing::Message()
                   << "trial " << trial << ", " << threads << " threads, chunks of " << chunk_size);
      std::vector<int64_t> values;
      const std::string error = error_of([&] {
        for (const int64_t value : chain.reader.open({chain.seed, chain.pass, threads, chunk_size})) {
          values.push_back(value);
        }
      });
      ASSERT_EQ(values, expected);
      ASSERT_EQ(error, expected_error);
    }
  }
  EXPECT_GT(failing_cases, 5);
}

}  // namespace
