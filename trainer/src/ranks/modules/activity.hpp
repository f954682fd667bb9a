#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>
#include <fstream>
#include <string>
#include <utility>

namespace millstream::detail {

/// Tells whether this process is at work, leaving out the one thread that asks.
class Activity {
 public:
  /// Whether the process has computed, read or written in the `interval` since the last call. Threads that
  /// only wake now and then, to look at a clock or to warn of their wait, stay below the bar.
  bool has_worked(std::chrono::duration<double> interval) {
    constexpr double least_share_of_a_core = 0.005;
    constexpr std::int64_t least_bytes = 4096;
    const double seconds = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
    const std::int64_t bytes = bytes_moved("/proc/self/io") - bytes_moved("/proc/thread-self/io");
    const bool has_computed =
        seconds - std::exchange(seconds_, seconds) >= least_share_of_a_core * interval.count();
    const bool has_moved_bytes = bytes - std::exchange(bytes_, bytes) >= least_bytes;
    return has_computed || has_moved_bytes;
  }

 private:
  static double cpu_seconds(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
  }

  /// The file starts with "rchar: N" and "wchar: N".
  static std::int64_t bytes_moved(const char* path) {
    std::string name;
    std::int64_t read = 0;
    std::int64_t written = 0;
    std::ifstream(path) >> name >> read >> name >> written;
    return read + written;
  }

  double seconds_ = 0;
  std::int64_t bytes_ = 0;
};

}  // namespace millstream::detail
