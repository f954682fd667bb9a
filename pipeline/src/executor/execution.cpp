#include "millstream/pipeline/detail/execution.hpp"

#include <fmt/core.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "executor/lane.hpp"
#include "millstream/pipeline/detail/cores.hpp"

namespace millstream::detail {
namespace {

class GraphExecution final : public Execution {
 public:
  GraphExecution(std::shared_ptr<const Node> chain, const OpenOptions& options)
      : chain_(std::move(chain)),
        state_{options, [this](std::exception_ptr failure) { stop(std::move(failure)); }},
        arena_(options.threads) {
    // A graph runs in the arena where it was made.
    arena_.execute([this] { graph_ = std::make_unique<tbb::flow::graph>(tasks_); });
    lane_ = std::make_unique<Lane>(*graph_, state_, *chain_, make_host_pool(), [this] { notify(); });
    // oneTBB promises no worker, on one core or among several graphs. The driver takes the arena's
    // reserved slot, so every run has at least one thread of its own.
    graph_->reserve_wait();
    try {
      driver_ = std::thread([this] { graph_->wait_for_all(); });
    } catch (...) {
      graph_->release_wait();
      throw;
    }
    lane_->start();
  }

  ~GraphExecution() override {
    // Once stopped, no body starts new work, so the graph drains at once.
    state_.stopped = true;
    graph_->release_wait();
    driver_.join();
  }

  void fill(Port& port) override {
    if (lane_->collect(port)) return;
    const auto start = Clock::now();
    waited_.begin();
    while (!lane_->collect(port)) {
      std::unique_lock lock(mutex_);
      const bool woken = changed_.wait_for(lock, state_.options.stall_after, [this] {
        return std::exchange(arrived_, false) || state_.stopped;
      });
      if (state_.stopped) port.end(breakdown_);
      lock.unlock();
      if (!woken) report_stall(seconds_since(start));
    }
    waited_.end();
  }

  void cancel() override {
    cancelled_ = true;
    stop(nullptr);
  }

  const std::atomic<bool>& cancelled() const override { return cancelled_; }

  Profile profile() const override {
    Profile profile{.waited_seconds = waited_.seconds()};
    lane_->add_stages_to(profile);
    profile.seconds = seconds_since(start_);
    return profile;
  }

 private:
  void notify() {
    {
      const std::scoped_lock lock(mutex_);
      arrived_ = true;
    }
    changed_.notify_one();
  }

  void stop(std::exception_ptr failure) {
    {
      const std::scoped_lock lock(mutex_);
      if (!state_.stopped.exchange(true)) breakdown_ = std::move(failure);
    }
    changed_.notify_one();
  }

  void report_stall(double seconds) const {
    const std::string report = state_.watch.report(seconds);
    if (state_.options.on_stall) {
      state_.options.on_stall(report);
    } else {
      fmt::print(stderr, "{}\n", report);
    }
  }

  std::shared_ptr<const Node> chain_;
  RunState state_;
  Clock::time_point start_ = Clock::now();
  WaitMeter waited_;
  std::atomic<bool> cancelled_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool arrived_ = false;
  std::exception_ptr breakdown_;

  tbb::task_arena arena_;
  // Isolated, so that a run opened inside someone's task is not cancelled with it.
  tbb::task_group_context tasks_{tbb::task_group_context::isolated};
  std::unique_ptr<tbb::flow::graph> graph_;
  std::unique_ptr<Lane> lane_;
  std::thread driver_;
};

}  // namespace

std::unique_ptr<Execution> execute(std::shared_ptr<const Node> chain, const OpenOptions& options) {
  require(options.stall_after.count() > 0, "open: stall_after must be positive");
  OpenOptions resolved = options;
  // Longer waits overflow the clock, and then end at once.
  resolved.stall_after = std::min<std::chrono::milliseconds>(options.stall_after, std::chrono::years(1));
  resolved.threads = usable_threads(options.threads);
  return std::make_unique<GraphExecution>(std::move(chain), resolved);
}

}  // namespace millstream::detail
