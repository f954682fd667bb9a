#pragma once

#include <tbb/flow_graph.h>
#include <tbb/task_arena.h>

#include <functional>
#include <list>
#include <memory>
#include <optional>

#include "executor/thread_pool.hpp"
#include "executor/waiting_thread.hpp"

namespace millstream::detail {

/// A oneTBB flow graph in an arena of its own, whose nodes run tasks.
class FlowGraph {
 public:
  explicit FlowGraph(int threads) : arena_(threads) {
    // A graph runs in the arena where it was made.
    arena_.execute([this] { graph_ = std::make_unique<tbb::flow::graph>(tasks_); });
    // oneTBB promises no worker, on one core or among several graphs. The driver takes the arena's
    // reserved slot, so every run has at least one thread of its own.
    graph_->reserve_wait();
    try {
      driver_.emplace([this] { graph_->wait_for_all(); });
    } catch (...) {
      graph_->release_wait();
      throw;
    }
  }
  FlowGraph(const FlowGraph&) = delete;
  FlowGraph& operator=(const FlowGraph&) = delete;
  ~FlowGraph() { graph_->release_wait(); }

  /// Gives the function that feeds the new node. Beyond its limit, it queues tasks and starts the oldest
  /// first.
  std::function<void(Task)> add_node(int most_at_once, unsigned priority) {
    Node& node = nodes_.emplace_back(*graph_, most_at_once, [](const Task& task) { task(); }, priority);
    return [&node](const Task& task) { node.try_put(task); };
  }

 private:
  using Node = tbb::flow::function_node<Task>;

  tbb::task_arena arena_;
  // Isolated, so that a run opened inside someone's task is not cancelled with it.
  tbb::task_group_context tasks_{tbb::task_group_context::isolated};
  std::unique_ptr<tbb::flow::graph> graph_;
  std::list<Node> nodes_;
  std::optional<WaitingThread> driver_;
};

}  // namespace millstream::detail
