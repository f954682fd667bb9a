#pragma once

#include <functional>
#include <map>
#include <numeric>

#include "millstream/pipeline.hpp"
#include "support/support.hpp"

// Random chains, each built in step with a plain single-threaded model of what it must deliver.
namespace chain_model {

using std::int64_t;
using std::uint64_t;

struct Item {
  uint64_t id = 0;
  uint64_t round = 0;
  int64_t value = 0;
  std::string error;
  bool is_group = false;
  std::vector<std::string> skipped;
};

using Items = std::vector<Item>;

struct Pass {
  uint64_t seed = 0;
  uint64_t pass = 0;
  bool skipping = false;
  uint64_t round = 0;
};

inline uint64_t hash(uint64_t id, uint64_t branch) { return ms::Random({id, branch}).bits(); }

inline int64_t pick(ms::Random& random, int64_t low, int64_t high) {
  return low + static_cast<int64_t>(random.below(high - low + 1));
}

inline void append(std::vector<std::string>& to, const std::vector<std::string>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

/// Depends on the order of the values, and stays small.
inline int64_t fold(int64_t total, int64_t value) { return (3 * total + value) % 997; }

inline int64_t fold_batch(const ms::Batch& batch) {
  const auto values = batch["value"].values<int64_t>();
  return std::accumulate(values.begin(), values.end(), int64_t{0}, fold);
}

inline uint64_t id_of(const Items& rows) {
  uint64_t id = 0;
  for (const Item& row : rows) id = id * 0x9e3779b97f4a7c15 + row.id + 1;
  return id;
}

inline Item sealed(const Items& rows, Items aside, bool skipping) {
  Item group{id_of(rows), (rows.empty() ? aside : rows).front().round};
  aside.insert(aside.end(), rows.begin(), rows.end());
  for (const Item& row : aside) {
    append(group.skipped, row.skipped);
    if (row.error.empty()) {
      group.value = fold(group.value, row.value);
    } else if (skipping && !row.is_group) {
      group.skipped.push_back(row.error);
      continue;
    } else if (group.error.empty()) {
      group.error = row.error;
    }
    group.is_group = true;
  }
  if (!group.is_group) {
    group.error = group.skipped.back();
    group.skipped.pop_back();
  }
  return group;
}

/// Replaces each sound item by the values that `expand` gives, and keeps every report of a skipped sample.
inline void expand_each(Items& items, const std::function<Items(const Item&)>& expand) {
  Items results;
  Item salvage;
  for (Item& item : items) {
    if (!item.skipped.empty()) salvage = {item.id, item.round, 0, "", false, salvage.skipped};
    append(salvage.skipped, item.skipped);
    for (const Item& result : item.error.empty() ? expand(item) : Items{item})
      results.emplace_back(result).skipped = std::exchange(salvage.skipped, {});
  }
  if (!salvage.skipped.empty()) {
    salvage.error = salvage.skipped.back();
    salvage.skipped.pop_back();
    results.push_back(salvage);
  }
  items = results;
}

class Case {
 public:
  /// A source and up to `stages` stages.
  Case(ms::Random& random, int stages) : reader(ms::range(0)) {
    const int64_t count = pick(random, 0, 9) == 0 ? pick(random, 0, 2) : pick(random, 0, 150);
    reader = ms::range(count);
    if (pick(random, 0, 1) == 0) {
      const auto generator = [count](ms::Source<int64_t> out) -> ms::Sequence<int64_t> {
        for (int64_t n = 0; n < count; ++n) co_yield out.slot(n);
      };
      reader = ms::source<int64_t>({.name = "generator", .blocking = any_blocking(random)}, generator);
    }
    model = [count](const Pass& pass) {
      Items items;
      for (int64_t n = 0; n < count; ++n) items.push_back({static_cast<uint64_t>(n), pass.round, n});
      return items;
    };

    constexpr std::array adders{&Case::draw,   &Case::fail,     &Case::filter, &Case::shuffle,  &Case::batch,
                                &Case::bucket, &Case::prefetch, &Case::cache,  &Case::flat_map, &Case::slice,
                                &Case::shard,  &Case::repeat,   &Case::chain,  &Case::mix,      &Case::zip};
    for (depth_ = stages / 3; stages > 0; --stages) (this->*adders.at(random.below(adders.size())))(random);
  }

  void batch_by(std::size_t size, const ms::BatchOptions& options) {
    reader = reader | ms::batch(size, options) | ms::map(&fold_batch);
    gather(size, 1, options.drop_last, options.refill);
  }

  ms::Reader<int64_t> reader;
  std::function<Items(const Pass&)> model;
  int caches = 0;

 private:
  static ms::Blocking any_blocking(ms::Random& random) { return static_cast<ms::Blocking>(random.below(3)); }

  void then(const std::function<void(Items&, const Pass&)>& step) {
    model = [before = model, step](const Pass& pass) {
      Items items = before(pass);
      step(items, pass);
      return items;
    };
  }

  void draw(ms::Random& random) {
    const auto add = [](int64_t n, ms::Random& draws) { return n + pick(draws, 0, 49); };
    reader = reader | ms::map({.blocking = any_blocking(random)}, add);
    then([add, stage = random_stages_++](Items& items, const Pass& pass) {
      for (Item& item : items) {
        ms::Random draws({pass.seed, pass.pass, item.round, item.id, stage});
        item.value = add(item.value, draws);
      }
    });
  }

  void fail(ms::Random& random) {
    const int64_t period = pick(random, 2, 60);
    const auto is_bad = [period](int64_t n) { return n % period == period - 1; };
    reader =
        reader | ms::map([is_bad](int64_t n) { return is_bad(n) ? throw ms::Error(std::to_string(n)) : n; });
    then([is_bad](Items& items, const Pass&) {
      for (Item& item : items) {
        if (item.error.empty() && is_bad(item.value)) item.error = std::to_string(item.value);
      }
    });
  }

  void filter(ms::Random& random) {
    const int64_t divisor = pick(random, 1, 9);
    reader = reader | ms::filter([divisor](int64_t n) { return n % divisor != 0; });
    then([divisor](Items& items, const Pass&) {
      expand_each(items, [&](const Item& item) { return item.value % divisor == 0 ? Items() : Items{item}; });
    });
  }

  void shuffle(ms::Random& random) {
    const std::size_t size = pick(random, 0, 1) == 0 ? SIZE_MAX : pick(random, 1, 100);
    reader = reader | ms::shuffle(size);
    then([size, stage = random_stages_++](Items& items, const Pass& pass) {
      ms::Random draws({pass.seed, pass.pass, pass.round, stage});
      Items held;
      Items shuffled;
      for (std::size_t next = 0; shuffled.size() < items.size(); held.pop_back()) {
        while (held.size() < size && next < items.size()) held.push_back(items[next++]);
        std::swap(held[draws.below(held.size())], held.back());
        shuffled.push_back(held.back());
      }
      items = shuffled;
    });
  }

  /// A sample's bin is its value modulo `bins`.
  void gather(std::size_t size, int64_t bins, bool drop_last, bool sets_aside) {
    then([=](Items& items, const Pass& pass) {
      std::map<int64_t, Items> open;
      Items aside;
      Items groups;
      const auto seal = [&](const Items& rows) {
        groups.push_back(sealed(rows, std::exchange(aside, {}), pass.skipping));
      };
      for (const Item& item : items) {
        if (sets_aside && !item.error.empty()) {
          aside.push_back(item);

        } else if (Items& rows = open[item.value % bins]; rows.push_back(item), rows.size() == size) {
          seal(std::exchange(rows, {}));
        }
      }
      for (const auto& [bin, rows] : open) {
        if (!rows.empty() && !drop_last) seal(rows);
      }
      if (!aside.empty()) seal({});
      items = groups;
    });
  }

  void batch(ms::Random& random) {
    batch_by(pick(random, 1, 5), {pick(random, 0, 2) == 0, pick(random, 0, 2) == 0});
  }

  void bucket(ms::Random& random) {
    const std::size_t size = pick(random, 1, 5);
    const bool drop_last = pick(random, 0, 2) == 0;
    reader = reader | ms::bucket(size, [](int64_t n) { return n % 3; }, {{0, 1}, drop_last}) |
             ms::map(&fold_batch);
    gather(size, 3, drop_last, true);
  }

  void prefetch(ms::Random& random) { reader = reader | ms::prefetch(pick(random, 1, 9)); }

  void cache(ms::Random& /*random*/) {
    try {
      reader = reader | ms::map([](int64_t n) { return n; }) | ms::cache();
      ++caches;
    } catch (const std::invalid_argument& refusal) {
      EXPECT_THAT(refusal.what(), testing::ContainsRegex("change from pass to pass|a cache already"));
    }
  }

  void flat_map(ms::Random& /*random*/) {
    reader = reader | ms::flat_map([](int64_t n) { return std::vector<int64_t>(n % 3, n + 1); });
    then([](Items& items, const Pass&) {
      expand_each(items, [](const Item& item) {
        Items children(item.value % 3, {0, item.round, item.value + 1});
        for (std::size_t child = 0; child < children.size(); ++child)
          children[child].id = hash(item.id, child);
        return children;
      });
    });
  }

  void slice(ms::Random& random) {
    const int64_t first = pick(random, 0, 20);
    const int64_t count = pick(random, 0, 120);
    reader = reader | ms::skip(first) | ms::take(count);
    then([=](Items& items, const Pass&) {
      items.erase(items.begin(), items.begin() + std::min<int64_t>(first, std::ssize(items)));
      items.resize(std::min<int64_t>(count, std::ssize(items)));
    });
  }

  void shard(ms::Random& random) {
    const int64_t count = pick(random, 1, 3);
    const int64_t index = pick(random, 0, count - 1);
    reader = reader | ms::shard(index, count);
    then([=](Items& items, const Pass&) {
      Items mine;
      for (int64_t place = index; place < std::ssize(items); place += count) mine.push_back(items[place]);
      items = mine;
    });
  }

  void repeat(ms::Random& random) {
    const int64_t times = pick(random, 1, 3);
    reader = reader | ms::repeat(times);
    model = [before = model, times](const Pass& pass) {
      Items items;
      for (int64_t round = 0; round < times; ++round)
        std::ranges::copy(before({pass.seed, pass.pass, pass.skipping, hash(pass.round, round)}),
                          std::back_inserter(items));
      return items;
    };
  }

  Case branch(ms::Random& random) {
    Case other(random, 2 * depth_);
    random_stages_ = std::max(random_stages_, other.random_stages_);
    return other;
  }

  void chain(ms::Random& random) {
    const Case other = branch(random);
    reader = ms::chain(reader, other.reader);
    then([second = other.model](Items& items, const Pass& pass) {
      for (Item& item : items) item.id = hash(item.id, 0);
      for (const Item& item : second(pass)) items.emplace_back(item).id = hash(item.id, 1);
    });
  }

  void mix(ms::Random& random) {
    const Case other = branch(random);
    const auto until = static_cast<ms::Until>(random.below(2));
    reader = ms::mix({reader, other.reader}, {3, 1}, until);
    then([second = other.model, until, stage = random_stages_++](Items& items, const Pass& pass) {
      ms::Random draws({pass.seed, pass.pass, pass.round, stage});
      std::array inputs{std::exchange(items, {}), second(pass)};
      std::array weights{3.0, 1.0};
      while (weights[0] + weights[1] > 0) {
        const int side = draws.uniform(0, weights[0] + weights[1]) < weights[0] ? 0 : 1;
        Items& input = inputs.at(side);
        if (input.empty() && until == ms::Until::first_ends) break;
        if (input.empty()) {
          weights.at(side) = 0;
        } else {
          items.emplace_back(input.front()).id = hash(input.front().id, side);
          input.erase(input.begin());
        }
      }
    });
  }

  void zip(ms::Random& random) {
    const Case other = branch(random);
    reader = ms::zip_shortest(reader, other.reader) |
             ms::map([](const auto& pair) { return std::apply(fold, pair); });
    then([second = other.model](Items& items, const Pass& pass) {
      const Items partners = second(pass);
      items.resize(std::min(items.size(), partners.size()));
      for (std::size_t i = 0; i < items.size(); ++i) {
        Item& item = items[i];
        const Item deciding = item.error.empty() && !partners[i].error.empty() ? partners[i] : item;
        append(item.skipped, partners[i].skipped);
        item = {id_of({item, partners[i]}), item.round,  fold(item.value, partners[i].value), deciding.error,
                deciding.is_group,          item.skipped};
      }
    });
  }

  uint64_t random_stages_ = 0;
  int depth_ = 0;
};

}  // namespace chain_model
