#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "millstream/pipeline/detail/chunk.hpp"
#include "millstream/pipeline/profile.hpp"
#include "profile/timeline.hpp"

namespace millstream::detail {

/// A reading of the wall clock and of this thread's use of the CPU. That takes system calls, so stages are
/// timed per chunk, never per sample.
struct Instant {
  static Instant now();

  Clock::time_point wall;
  std::chrono::nanoseconds cpu{};
  /// How often the thread has given up its core, and how often it has lost it.
  struct Switches {
    std::int64_t sleeps = 0;
    std::int64_t preemptions = 0;
  } switches;
};

template <class T>
void raise_to(std::atomic<T>& most, T value) {
  for (T seen = most; seen < value && !most.compare_exchange_weak(seen, value);) {
  }
}

/// The running totals of one stage. Any thread may add to them or read them.
struct Meter {
  /// Charges the stage for the time since `start`, in which it made `calls` that may have waited. Returns the
  /// new reading.
  Instant charge(Instant start, std::size_t calls = 0);
  void count(const Chunk& chunk);

  /// One chunk is not enough to tell, since it may only have met a lock.
  bool waits() const { return waiting > 0.3; }

  /// The part of a profile that it knows.
  StageProfile profile(const std::string& name) const;

  std::atomic<std::uint64_t> items = 0;
  std::atomic<std::uint64_t> bytes = 0;
  std::atomic<std::uint64_t> chunks = 0;
  std::atomic<std::uint64_t> hits = 0;  ///< Items that a cache had found.
  std::atomic<double> cpu_seconds = 0;
  std::atomic<double> asleep_seconds = 0;
  std::atomic<std::size_t> largest_chunk = 0;
  std::atomic<int> running = 0;
  std::atomic<int> most_running = 1;
  // Of the latest chunk, since a stream may change as it goes.
  std::atomic<double> seconds_per_slot = 0;
  std::atomic<std::size_t> bytes_per_slot = 0;
  std::atomic<double> uncounted_seconds = 0;
  std::atomic<double> waiting = 0;  ///< The share of recent chunks that waited.
};

/// The total length of the spells that a stage spent waiting for one thing. One thread at a time begins
/// and ends spells; any may read.
class WaitMeter {
 public:
  void begin() { since_ = Clock::now(); }
  void end() {
    if (const auto since = since_.exchange({}); since != Clock::time_point()) total_ += seconds_since(since);
  }
  double seconds() const {
    const double total = total_;
    const auto since = since_.load();
    return since == Clock::time_point() ? total : total + seconds_since(since);
  }

 private:
  std::atomic<Clock::time_point> since_;
  std::atomic<double> total_ = 0;
};

}  // namespace millstream::detail
