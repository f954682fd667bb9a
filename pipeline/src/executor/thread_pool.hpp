#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace millstream::detail {

/// It may not throw.
using Task = std::function<void()>;

/// Plain threads, which start as they are needed.
class ThreadPool {
 public:
  explicit ThreadPool(std::size_t most) : most_(most) {}

  /// Tasks start by priority, the highest first, and then in order.
  void submit(Task task, unsigned priority = 0);

 private:
  void serve(const std::stop_token& stop);

  std::size_t most_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::multimap<unsigned, Task, std::greater<>> tasks_;
  std::size_t idle_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace millstream::detail
