#include "millstream/pipeline/detail/execution.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "executor/consumer_meter.hpp"
#include "executor/doorbell.hpp"
#include "executor/lane.hpp"
#include "executor/scheduler.hpp"
#include "millstream/pipeline/detail/cores.hpp"
#include "profile/history.hpp"

namespace millstream::detail {
namespace {

class GraphExecution final : public Execution {
 public:
  GraphExecution(Chain chain, const OpenOptions& options)
      : chain_(std::move(chain)),
        state_{options, &ledger_, [this](std::exception_ptr failure) { stop(std::move(failure)); },
               [this](std::string warning) { queue_warning(std::move(warning)); }},
        ledger_(chain_->identity, state_.options),
        scheduler_(options.threads) {
    lane_ =
        std::make_unique<Lane>(scheduler_, state_, *chain_, make_host_pool(), options.share,
                               Lane::Signals{[this] { doorbell_.ring(); }, [this] { doorbell_.hurry(); }});
    try {
      lane_->open({.first = options.from ? options.from->items : 0});
    } catch (...) {
      stop(std::current_exception());
    }
  }

  ~GraphExecution() override {
    print_profile_if_asked();
    // Once stopped, no task starts new work, so the scheduler drains at once.
    stop(nullptr);
  }

  void fill(Port& port) override {
    history_.note(ledger_.samples());
    consumer_.begin_fetch();
    if (!lane_->collect(port)) wait_for(port);
    consumer_.end_fetch();
    std::unique_lock lock(mutex_);
    const std::vector<std::string> warnings = std::exchange(warnings_, {});
    lock.unlock();
    for (const std::string& warning : warnings) state_.options.on_warning(warning);
  }

  void cancel() override {
    cancelled_ = true;
    stop(nullptr);
  }

  Ledger& ledger() override { return ledger_; }
  const std::atomic<bool>& cancelled() const override { return cancelled_; }

  Profile profile() const override {
    Profile profile{.copy = state_.copies->profile(),
                    .samples = ledger_.samples(),
                    .skipped = ledger_.skipped(),
                    .threads = state_.options.threads,
                    .cores = available_cores(),
                    .ranks = state_.options.share.ranks,
                    .memory_limit = state_.memory.limit(),
                    .machine_memory = 2 * Memory(0).limit(),
                    .history = history_.until_now(ledger_.samples()),
                    .slowest = state_.slowest.list(),
                    .phrasebook = state_.options.phrasebook};
    lane_->add_stages_to(profile);
    consumer_.add_to(profile);
    profile.consumer.items = ledger_.items();
    profile.timeline = state_.timeline->spans();
    profile.seconds = state_.timeline->seconds();
    return profile;
  }

 private:
  void print_profile_if_asked() const noexcept try {
    const char* asked = secure_getenv("MILLSTREAM_PROFILE");
    if (asked != nullptr && std::string_view(asked) == "1" && ledger_.samples() > 0)
      fmt::print(stderr, "{}\n", to_string(profile()));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "no profile: %s\n", error.what());
  }

  void queue_warning(std::string warning) {
    const std::scoped_lock lock(mutex_);
    warnings_.push_back(std::move(warning));
  }

  void stop(std::exception_ptr failure) {
    {
      const std::scoped_lock lock(mutex_);
      if (!std::exchange(stopped_, true)) breakdown_ = std::move(failure);
    }
    doorbell_.ring();
    doorbell_.hurry();
    lane_->close();
  }

  void wait_for(Port& port) {
    const auto start = Clock::now();
    const OpenOptions& options = state_.options;
    const auto interval = options.on_wait ? std::chrono::milliseconds(50) : options.stall_after;
    auto report_at = start + options.stall_after;
    consumer_.waited.begin();
    while (!lane_->collect(port)) {
      const bool woken = doorbell_.wait_until(std::min(report_at, Clock::now() + interval));
      std::unique_lock lock(mutex_);
      if (stopped_) port.end(breakdown_);
      lock.unlock();
      if (!woken && options.on_wait) options.on_wait();
      if (woken || Clock::now() < report_at) continue;
      options.on_warning(state_.watch.report(seconds_since(start)));
      report_at = Clock::now() + options.stall_after;
    }
    consumer_.waited.end();
  }

  Chain chain_;
  RunState state_;
  Ledger ledger_;
  mutable ConsumerMeter consumer_{*state_.timeline};
  History history_{*state_.timeline};
  std::atomic<bool> cancelled_ = false;

  Doorbell doorbell_;
  std::mutex mutex_;
  bool stopped_ = false;
  std::vector<std::string> warnings_;
  std::exception_ptr breakdown_;

  std::unique_ptr<Lane> lane_;
  Scheduler scheduler_;  // Last, since its tasks use all the rest.
};

OpenOptions resolved(OpenOptions options) {
  require(options.stall_after.count() > 0, "open: stall_after must be positive");
  require(options.max_skipped >= 0 && options.max_skipped <= 1, "open: max_skipped must be from 0 to 1");
  require(0 <= options.share.rank && options.share.rank < options.share.ranks,
          "open: the rank must be from 0 to ranks - 1");
  // Longer waits overflow the clock, and then end at once.
  options.stall_after = std::min<std::chrono::milliseconds>(options.stall_after, std::chrono::years(1));
  options.threads = usable_threads(options.threads);
  options.chunk_size = std::min<std::size_t>(options.chunk_size, 1U << 20U);
  if (const auto& from = options.from) {
    if ((options.seed != 0 && options.seed != from->seed) ||
        (options.pass != 0 && options.pass != from->pass))
      throw Error(fmt::format("the position belongs to seed {} and pass {}", from->seed, from->pass));
    options.seed = from->seed;
    options.pass = from->pass;
  }
  if (!options.on_warning)
    options.on_warning = [](const std::string& warning) { fmt::print(stderr, "{}\n", warning); };
  if (!options.on_skip)
    options.on_skip = [warn = options.on_warning](const Error& error) {
      warn(fmt::format("skipped {}", error.what()));
    };
  return options;
}

}  // namespace

std::unique_ptr<Execution> execute(Chain chain, const OpenOptions& options) {
  return std::make_unique<GraphExecution>(std::move(chain), resolved(options));
}

}  // namespace millstream::detail
