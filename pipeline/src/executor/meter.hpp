#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <ctime>

#include "millstream/pipeline/detail/chunk.hpp"

namespace millstream::detail {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// A reading of the wall clock and of this thread's CPU clock. The latter is a system call, so stages
/// are timed per chunk, never per sample.
struct Instant {
  static Instant now() {
    timespec cpu{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    return {Clock::now(), std::chrono::seconds(cpu.tv_sec) + std::chrono::nanoseconds(cpu.tv_nsec)};
  }

  Clock::time_point wall;
  std::chrono::nanoseconds cpu;
};

/// The running totals of one stage. Any thread may add to them or read them.
struct Meter {
  /// Charges the stage for the time since `start`, in which it made `calls` that may have waited. Returns the
  /// new reading.
  Instant charge(Instant start, std::size_t calls = 0) {
    const Instant end = Instant::now();
    const double wall = std::chrono::duration<double>(end.wall - start.wall).count();
    const double cpu = std::chrono::duration<double>(end.cpu - start.cpu).count();
    uncounted_seconds += wall;
    cpu_seconds += cpu;
    // Shorter waits cost less than a change of thread.
    const bool waited = wall - cpu > 30e-6 * static_cast<double>(calls);
    if (calls > 0) waiting = 0.75 * waiting + (waited ? 0.25 : 0);

    return end;
  }

  /// One chunk is not enough to tell, since its thread may only have been preempted.
  bool waits() const { return waiting > 0.3; }

  void count(const Chunk& chunk) {
    bytes += chunk.bytes;
    items += chunk.tags.size();
    if (chunk.tags.empty()) return;
    const auto slots = static_cast<double>(chunk.tags.size());
    seconds_per_slot = uncounted_seconds.exchange(0) / slots;
    bytes_per_slot = chunk.bytes / chunk.tags.size();
  }

  std::atomic<std::uint64_t> items = 0;
  std::atomic<std::uint64_t> bytes = 0;
  std::atomic<double> cpu_seconds = 0;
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
