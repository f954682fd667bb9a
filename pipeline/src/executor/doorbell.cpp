#include "executor/doorbell.hpp"

#include <algorithm>
#include <utility>

namespace millstream::detail {

void Doorbell::ring() {
  std::unique_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  usual_gap_ += (now - std::exchange(last_ring_, now) - usual_gap_) / 8;
  rung_ = true;
  if (dozing_ && !hurried_) return;
  lock.unlock();
  changed_.notify_one();
}

void Doorbell::hurry() {
  std::unique_lock lock(mutex_);
  hurried_ = true;
  if (!dozing_ || !rung_) return;
  lock.unlock();
  changed_.notify_one();
}

bool Doorbell::wait_until(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  if (usual_gap_ < longest_doze / 2) {
    dozing_ = true;
    changed_.wait_until(lock, std::min(deadline, Clock::now() + longest_doze),
                        [this] { return rung_ && hurried_; });
    dozing_ = false;
  }
  changed_.wait_until(lock, deadline, [this] { return rung_; });
  hurried_ = false;
  return std::exchange(rung_, false);
}

}  // namespace millstream::detail
