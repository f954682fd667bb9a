#pragma once

#include <pthread.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstddef>
#include <functional>
#include <memory>
#include <system_error>
#include <utility>

namespace millstream::detail {

/// A thread that may sleep inside oneTBB, which links the stacks of all such threads into one list. In a
/// forked child, the C library frees the stacks that it made, and any use of oneTBB there would follow that
/// list into them. So this thread brings its own. Destroying it joins it.
class WaitingThread {
 public:
  explicit WaitingThread(std::function<void()> body) : body_(std::move(body)) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack_.get() + guard_bytes, stack_bytes);
    const int failure = pthread_create(&thread_, &attributes, run, this);
    pthread_attr_destroy(&attributes);
    if (failure != 0) throw std::system_error(failure, std::generic_category());
  }
  WaitingThread(const WaitingThread&) = delete;
  WaitingThread& operator=(const WaitingThread&) = delete;
  ~WaitingThread() { pthread_join(thread_, nullptr); }

 private:
  static constexpr std::size_t stack_bytes = 8U << 20U;
  static constexpr std::size_t guard_bytes = 64U << 10U;

  static void* run(void* self) {
    static_cast<WaitingThread*>(self)->body_();
    return nullptr;
  }

  static std::shared_ptr<char> map_stack() {
    void* start = mmap(nullptr, guard_bytes + stack_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category());
    mprotect(start, guard_bytes, PROT_NONE);
    return {static_cast<char*>(start), [](char* mapped) { munmap(mapped, guard_bytes + stack_bytes); }};
  }

  std::function<void()> body_;
  std::shared_ptr<char> stack_ = map_stack();
  pthread_t thread_{};
};

}  // namespace millstream::detail
