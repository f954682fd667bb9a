#include "pipeline/executor/chain_model.hpp"

namespace {

/// What a consumer sees, in order: values, "skipped CAUSE" and at most one last "failed CAUSE".
using Events = std::vector<std::string>;

Events expected_events(const chain_model::Items& items, bool skipping) {
  Events events;
  for (const chain_model::Item& item : items) {
    if (!item.error.empty() && (!skipping || item.is_group)) {
      events.push_back("failed " + item.error);
      break;
    }
    for (const std::string& cause : item.skipped) events.push_back("skipped " + cause);
    events.push_back(item.error.empty() ? std::to_string(item.value) : "skipped " + item.error);
  }
  return events;
}

/// `after_item` tells whether to go on.
Events events_of(const ms::Reader<std::int64_t>& reader, ms::OpenOptions options,
                 const std::function<bool(const ms::Run<std::int64_t>&, const Events&)>& after_item = {}) {
  Events events;
  options.on_skip = [&events](const ms::Error& error) { events.push_back("skipped " + error.cause()); };
  options.on_warning = [](const std::string&) {};
  try {
    auto run = reader.open(options);
    for (const std::int64_t value : run) {
      events.push_back(std::to_string(value));
      if (after_item && !after_item(run, events)) break;
    }
  } catch (const ms::Error& error) {
    events.push_back("failed " + error.cause());
  }
  return events;
}

class RandomChain {
 public:
  explicit RandomChain(std::uint64_t trial)
      : random_({trial}),
        chain_(random_, static_cast<int>(trial % 9)),
        pass_{trial, trial % 3, random_.below(3) > 0} {
    chain_.batch_by(chain_.model(pass_).size() / 12 + 1, {});
    expected = expected_events(chain_.model(pass_), pass_.skipping);
  }

  /// With any thread count and chunk size.
  ms::OpenOptions options() {
    return {.seed = pass_.seed,
            .pass = pass_.pass,
            .threads = 1 << random_.below(4),
            .chunk_size = random_.below(2) * random_.below(40),
            .on_error = pass_.skipping ? ms::OnError::skip : ms::OnError::fail,
            .max_skipped = 1};
  }

  const ms::Reader<std::int64_t>& reader() const { return chain_.reader; }
  int caches() const { return chain_.caches; }

  Events expected;

 private:
  ms::Random random_;
  chain_model::Case chain_;
  chain_model::Pass pass_;
};

bool has_event(const Events& events, const char* kind) {
  return std::ranges::any_of(events, [kind](const std::string& event) { return event.starts_with(kind); });
}

TEST(RandomChains, MatchTheModelAtAnyThreadCountAndChunkSize) {
  int failing = 0;
  int skipping = 0;
  int cached = 0;
  for (std::uint64_t trial = 0; trial < 600; ++trial) {
    RandomChain chain(trial);
    for (int again = 0; again < 3; ++again)
      ASSERT_EQ(events_of(chain.reader(), chain.options()), chain.expected) << "trial " << trial;
    failing += has_event(chain.expected, "failed") ? 1 : 0;
    skipping += has_event(chain.expected, "skipped") ? 1 : 0;
    cached += chain.caches();
  }
  EXPECT_GT(std::min({failing, skipping, cached}), 20);
}

TEST(RandomChains, ResumeAtEveryBatchAndStopAtAny) {
  for (std::uint64_t trial = 1000; trial < 1200; ++trial) {
    SCOPED_TRACE(trial);
    RandomChain chain(trial);
    std::vector<std::pair<std::string, std::ptrdiff_t>> stops;
    events_of(chain.reader(), chain.options(), [&](const auto& run, const Events& events) {
      stops.emplace_back(to_string(run.position()), events.size());
      return true;
    });
    for (std::size_t stop = 0; stop < stops.size(); ++stop) {
      ms::OpenOptions options = chain.options();
      options.from = ms::Position::parse(stops[stop].first);
      ASSERT_EQ(events_of(chain.reader(), options),
                Events(chain.expected.begin() + stops[stop].second, chain.expected.end()));
      if (stop + 1 == stops.size()) break;
      events_of(chain.reader(), options, [&](const auto& run, const Events&) {
        EXPECT_EQ(to_string(run.position()), stops[stop + 1].first);
        return false;
      });
    }
  }
}

TEST(RandomChains, GiveTheSameAtTheLeastMemoryThatFitsAndNameTheLimitBelowIt) {
  int refusals = 0;
  for (std::uint64_t trial = 2000; trial < 2200; ++trial) {
    SCOPED_TRACE(trial);
    RandomChain chain(trial);
    ms::OpenOptions options = chain.options();
    for (options.memory = 512;; options.memory *= 2) {
      Events events = events_of(chain.reader(), options);
      if (events == chain.expected) break;
      ASSERT_LT(options.memory, 4U << 20U);
      ASSERT_THAT(events, testing::Not(testing::IsEmpty()));
      // A sample's error may overtake that of a stream which ends early.
      ASSERT_THAT(events.back(), testing::ContainsRegex("^failed ([0-9]+$|.*memory limit)"));
      events.pop_back();
      ASSERT_EQ(events,
                Events(chain.expected.begin(),
                       chain.expected.begin() + std::min(std::ssize(events), std::ssize(chain.expected))));
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 200);
}

}  // namespace
