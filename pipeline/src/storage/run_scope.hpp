#pragma once

#include <stop_token>
#include <utility>

namespace millstream::detail {

class Memory;

/// While it lives, what this thread reads from storage stops with `stop`, and is read ahead within `memory`.
/// A map's callable is handed neither, and may open files through any number of calls.
class RunScope {
 public:
  RunScope(std::stop_token stop, Memory& memory) : RunScope(std::move(stop), &memory) {}
  RunScope(std::stop_token stop, Memory* memory)
      : stop_(std::move(stop)), memory_(memory), outer_(std::exchange(innermost, this)) {}
  RunScope(const RunScope&) = delete;
  RunScope& operator=(const RunScope&) = delete;
  ~RunScope() { innermost = outer_; }

  /// Outside a run, it never fires.
  static const std::stop_token& stop() {
    static const std::stop_token never;
    return innermost != nullptr ? innermost->stop_ : never;
  }
  /// Null outside a run.
  static Memory* memory() { return innermost != nullptr ? innermost->memory_ : nullptr; }

 private:
  static inline thread_local const RunScope* innermost = nullptr;

  std::stop_token stop_;
  Memory* memory_;
  const RunScope* outer_;
};

}  // namespace millstream::detail
