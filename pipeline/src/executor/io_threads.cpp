#include "executor/io_threads.hpp"

#include <utility>

namespace millstream::detail {

void IoThreads::submit(std::function<void()> job) {
  const std::scoped_lock lock(mutex_);
  if (jobs_.size() >= idle_ && threads_.size() < most_) {
    threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    ++idle_;
  }
  jobs_.push_back(std::move(job));
  graph_.reserve_wait();
  queued_.notify_one();
}

void IoThreads::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (queued_.wait(lock, stop, [this] { return !jobs_.empty(); })) {
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    --idle_;
    lock.unlock();
    std::exchange(job, {})();
    graph_.release_wait();
    lock.lock();
    ++idle_;
  }
}

}  // namespace millstream::detail
