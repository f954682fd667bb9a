#pragma once

#include <chrono>
#include <ctime>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "millstream/pipeline/profile.hpp"

namespace millstream::detail {

using Clock = std::chrono::steady_clock;

inline double seconds_between(Clock::time_point start, Clock::time_point end) {
  return std::chrono::duration<double>(end - start).count();
}
inline double seconds_since(Clock::time_point start) { return seconds_between(start, Clock::now()); }

/// Reads a clock of CPU time.
inline double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// A run's clock, and what its threads did when, if that is to be kept. Safe on any thread.
class Timeline {
 public:
  explicit Timeline(bool kept) : kept_(kept) {}

  bool kept() const { return kept_; }
  double seconds() const { return seconds_since(start_); }

  void add(TimeSpan span);
  /// For work of this thread, which is named after its `role` and numbered.
  void add(const std::string& stage, const char* role, Clock::time_point start, Clock::time_point end);
  std::vector<TimeSpan> spans() const;

 private:
  bool kept_;
  Clock::time_point start_ = Clock::now();
  mutable std::mutex mutex_;
  std::vector<TimeSpan> spans_;
  std::map<std::string, std::map<std::thread::id, std::size_t>> numbers_;
};

}  // namespace millstream::detail
