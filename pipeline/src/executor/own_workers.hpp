#pragma once

#include <tbb/task_arena.h>
#include <tbb/task_group.h>
#include <unistd.h>

#include <list>

#include "executor/waiting_thread.hpp"

namespace millstream::detail {

/// Threads that work in an arena for as long as this lives. oneTBB's own do not survive a fork, and it does
/// not start them again.
class OwnWorkers {
 public:
  /// Whether this process is a fork of one that had opened a run.
  static bool are_needed() {
    static const pid_t first_to_ask = getpid();
    return getpid() != first_to_ask;
  }

  /// The arena must have that many slots reserved.
  OwnWorkers(tbb::task_arena& arena, int count) {
    arena.execute([this] { pending_ = group_.defer([] {}); });
    // A thread that waits for a group runs the arena's other tasks meanwhile.
    for (int i = 0; i < count; ++i)
      threads_.emplace_back([this, &arena] { arena.execute([this] { group_.wait(); }); });
  }

 private:
  tbb::task_group group_;
  std::list<WaitingThread> threads_;
  tbb::task_handle pending_;  // It never runs. Destroying it ends the waits, before the threads are joined.
};

}  // namespace millstream::detail
