#include "executor/thread_pool.hpp"

#include <utility>

namespace millstream::detail {

void ThreadPool::submit(Task task, unsigned priority) {
  const std::scoped_lock lock(mutex_);
  if (tasks_.size() >= idle_ && threads_.size() < most_) {
    threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    ++idle_;
  }
  tasks_.emplace(priority, std::move(task));
  queued_.notify_one();
}

void ThreadPool::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (queued_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
    Task task = std::move(tasks_.extract(tasks_.begin()).mapped());
    --idle_;
    lock.unlock();
    std::exchange(task, {})();
    lock.lock();
    ++idle_;
  }
}

}  // namespace millstream::detail
