#include "millstream/pipeline/detail/fork.hpp"

#include <cxxabi.h>
#include <pthread.h>
#include <tbb/global_control.h>

#include <new>

namespace millstream::detail {
namespace {

/// Shared by the threads that hold a lock which a child may need, and taken whole for a fork, which they
/// cannot starve.
constexpr pthread_rwlock_t open_gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t fork_gate = open_gate;
thread_local int locks_held = 0;
bool forked = false;

void hold_off_forks() {
  if (locks_held++ == 0) pthread_rwlock_rdlock(&fork_gate);
}

void admit_forks() {
  if (--locks_held == 0) pthread_rwlock_unlock(&fork_gate);
}

void before_fork() { pthread_rwlock_wrlock(&fork_gate); }
void in_parent() { pthread_rwlock_unlock(&fork_gate); }
void in_child() {
  fork_gate = open_gate;  // Unlocking would let in the waiting threads, which are gone.
  forked = true;
}

[[gnu::constructor]] void attend_to_forks() { pthread_atfork(before_fork, in_parent, in_child); }

}  // namespace

bool is_forked() { return forked; }

void leave_onetbb_at_forks() {
  const auto leave = [] {
    if (forked) return;
    // While another handle exists, `finalize` ends no worker and waits for none.
    const tbb::task_scheduler_handle other{tbb::attach()};
    tbb::task_scheduler_handle own{tbb::attach()};
    tbb::finalize(own, std::nothrow);
  };
  pthread_atfork(leave, nullptr, nullptr);
}

void ForkSafeMutex::lock() {
  hold_off_forks();
  mutex_.lock();
}

void ForkSafeMutex::unlock() {
  mutex_.unlock();
  admit_forks();
}

// A static variable of a function is locked while it is initialised, which for a module takes milliseconds.
// cmake/library.cmake has the linker send the compiler's calls for that through here, in all our libraries.
using StaticGuard = __cxxabiv1::__guard;
int begin_static(StaticGuard* guard) asm("__wrap___cxa_guard_acquire");
void end_static(StaticGuard* guard) asm("__wrap___cxa_guard_release");
void abandon_static(StaticGuard* guard) asm("__wrap___cxa_guard_abort");
int acquire_guard(StaticGuard* guard) asm("__real___cxa_guard_acquire");
void release_guard(StaticGuard* guard) asm("__real___cxa_guard_release");
void abort_guard(StaticGuard* guard) asm("__real___cxa_guard_abort");

int begin_static(StaticGuard* guard) {
  hold_off_forks();
  const int is_first = acquire_guard(guard);
  if (is_first == 0) admit_forks();
  return is_first;
}

void end_static(StaticGuard* guard) {
  release_guard(guard);
  admit_forks();
}

void abandon_static(StaticGuard* guard) {
  abort_guard(guard);
  admit_forks();
}

}  // namespace millstream::detail
