#include "executor/scheduler.hpp"

#include <utility>

#include "executor/flow_graph.hpp"
#include "millstream/pipeline/detail/fork.hpp"

namespace millstream::detail {

/// Counts a task from when it is queued until it has been destroyed.
class Scheduler::Unfinished {
 public:
  Unfinished(Scheduler& scheduler, Task task) : scheduler_(scheduler), task_(std::move(task)) {
    ++scheduler_.unfinished_;
  }
  Unfinished(const Unfinished&) = delete;
  Unfinished& operator=(const Unfinished&) = delete;
  ~Unfinished() {
    task_ = {};
    if (--scheduler_.unfinished_ > 0) return;
    const std::scoped_lock lock(scheduler_.mutex_);
    scheduler_.finished_.notify_one();
  }

  void run() const { task_(); }

 private:
  Scheduler& scheduler_;
  Task task_;
};

Scheduler::Scheduler(int threads) : threads_(threads) {
  if (is_forked()) {
    in_a_fork_.emplace(threads);
  } else {
    graph_ = std::make_unique<FlowGraph>(threads);
  }
}

Scheduler::~Scheduler() {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [this] { return unfinished_ == 0; });
}

Scheduler::Queue Scheduler::add_serial_queue() { return add_queue(1, highest_priority); }

Scheduler::Queue Scheduler::add_parallel_queue() { return add_queue(threads_, next_priority_--); }

Scheduler::Queue Scheduler::add_io_queue(std::size_t threads) {
  return counting([&pool = io_threads_.emplace_back(threads)](Task task) { pool.submit(std::move(task)); });
}

Scheduler::Queue Scheduler::add_queue(int most_at_once, unsigned priority) {
  if (!in_a_fork_) return counting(graph_->add_node(most_at_once, priority));
  return counting([&pool = *in_a_fork_, priority](Task task) { pool.submit(std::move(task), priority); });
}

Scheduler::Queue Scheduler::counting(Queue queue) {
  return [this, queue = std::move(queue)](Task task) {
    queue([counted = std::make_shared<Unfinished>(*this, std::move(task))] { counted->run(); });
  };
}

}  // namespace millstream::detail
