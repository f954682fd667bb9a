#pragma once

#include <unistd.h>

#include <atomic>
#include <memory>
#include <mutex>

#include "storage/waiting.hpp"

namespace millstream::remote {

/// A T that a forked process makes anew. The parent's may hold locks that nobody will release, and
/// connections that the parent still uses, so the child neither touches nor destroys it.
template <class T>
class PerProcess {
 public:
  PerProcess() = default;
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() {
    if (const Owned* owned = owned_; owned != nullptr && owned->process == getpid()) delete owned;
  }

  T& get() {
    Owned* owned = owned_;
    if (owned != nullptr && owned->process == getpid()) return owned->value;
    auto fresh = std::make_unique<Owned>();
    return owned_.compare_exchange_strong(owned, fresh.get()) ? fresh.release()->value : owned->value;
  }

 private:
  struct Owned {
    pid_t process = getpid();
    T value;
  };
  std::atomic<Owned*> owned_ = nullptr;
};

/// This process's one T. It is never destroyed, since a run may still be reading while the program exits.
template <class T>
T& of_this_process() {
  static auto* const all = new PerProcess<T>;
  return all->get();
}

/// For a mutex that is held during long waits.
inline std::unique_lock<std::timed_mutex> lock_unless_stopped(std::timed_mutex& mutex,
                                                              const std::stop_token& stop) {
  std::unique_lock lock(mutex, std::defer_lock);
  while (!lock.try_lock_for(detail::wait_step)) detail::keep_waiting(stop);
  return lock;
}

}  // namespace millstream::remote
