#include "millstream/pipeline/detail/fork.hpp"

#include <pthread.h>

namespace millstream::detail {
namespace {

/// Shared by the threads that hold a ForkSafeMutex, and taken whole for a fork, which they cannot starve.
constexpr pthread_rwlock_t open_gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t fork_gate = open_gate;
thread_local int mutexes_held = 0;
bool forked = false;

void before_fork() { pthread_rwlock_wrlock(&fork_gate); }
void in_parent() { pthread_rwlock_unlock(&fork_gate); }
void in_child() {
  fork_gate = open_gate;  // Unlocking would let in the waiting threads, which are gone.
  forked = true;
}

[[gnu::constructor]] void attend_to_forks() { pthread_atfork(before_fork, in_parent, in_child); }

}  // namespace

bool is_forked() { return forked; }

void ForkSafeMutex::lock() {
  if (mutexes_held++ == 0) pthread_rwlock_rdlock(&fork_gate);
  mutex_.lock();
}

void ForkSafeMutex::unlock() {
  mutex_.unlock();
  if (--mutexes_held == 0) pthread_rwlock_unlock(&fork_gate);
}

}  // namespace millstream::detail
