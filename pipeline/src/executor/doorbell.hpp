#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "profile/timeline.hpp"

namespace millstream::detail {

/// Wakes the consumer when a chunk has arrived. That costs a worker tens of microseconds, so while chunks
/// come in quick succession the consumer dozes, and takes several at each waking. Safe on any thread.
class Doorbell {
 public:
  void ring();
  /// Ends a doze, because the work would otherwise come to a halt.
  void hurry();
  /// Tells whether it has rung since the last wait. Only the consumer waits.
  bool wait_until(Clock::time_point deadline);

 private:
  // In a longer one, the batches that pile up would leave the cache.
  static constexpr std::chrono::microseconds longest_doze{400};

  std::mutex mutex_;
  std::condition_variable changed_;
  bool rung_ = false;
  bool hurried_ = false;
  bool dozing_ = false;
  Clock::time_point last_ring_ = Clock::now();
  Clock::duration usual_gap_ = longest_doze;
};

}  // namespace millstream::detail
