#pragma once

#include <tbb/flow_graph.h>

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace millstream::detail {

/// Threads for work that waits, so that the graph's own never do. They start as they are needed. The graph
/// is not finished while a job is queued or running.
class IoThreads {
 public:
  IoThreads(tbb::flow::graph& graph, std::size_t most) : graph_(graph), most_(most) {}

  /// Jobs start in order, and may not throw.
  void submit(std::function<void()> job);

 private:
  void serve(const std::stop_token& stop);

  tbb::flow::graph& graph_;
  std::size_t most_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::deque<std::function<void()>> jobs_;
  std::size_t idle_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace millstream::detail
