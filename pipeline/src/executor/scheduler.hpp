#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include "executor/thread_pool.hpp"

namespace millstream::detail {

class FlowGraph;

/// The threads of one run, and the queues that feed them. Each queue of work for the processor is a node of a
/// oneTBB flow graph. A forked child has lost oneTBB's threads and may find its locks held, so there the same
/// queues feed plain threads.
class Scheduler {
 public:
  /// Takes a task, on any thread. Those of one queue start in order.
  using Queue = std::function<void(Task)>;

  explicit Scheduler(int threads);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  /// Waits for all tasks, and for those that they queue.
  ~Scheduler();

  /// For a caller that queues one task at a time. Such work goes before all that is parallel, since it keeps
  /// the other threads supplied.
  Queue add_serial_queue();
  /// For parallel work. A queue goes before those that are added later.
  Queue add_parallel_queue();
  /// For work that waits, on up to `threads` further threads.
  Queue add_io_queue(std::size_t threads);

 private:
  class Unfinished;
  static constexpr unsigned highest_priority = ~0U;

  Queue add_queue(int most_at_once, unsigned priority);
  Queue counting(Queue queue);

  int threads_;
  unsigned next_priority_ = highest_priority - 1;
  std::atomic<std::size_t> unfinished_ = 0;
  std::mutex mutex_;
  std::condition_variable finished_;

  std::unique_ptr<FlowGraph> graph_;
  std::optional<ThreadPool> in_a_fork_;
  std::list<ThreadPool> io_threads_;
};

}  // namespace millstream::detail
