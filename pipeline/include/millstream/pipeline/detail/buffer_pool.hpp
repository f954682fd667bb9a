#pragma once

#include <cstddef>
#include <memory>

namespace millstream::detail {

/// Where batches get their memory.
class BufferPool {
 public:
  static constexpr std::size_t alignment = 256;

  virtual ~BufferPool() = default;

  /// At least `bytes` of uninitialised memory, which returns to the pool with its last handle and may
  /// outlive it. The pool keeps about `room` bytes for reuse, or less. Safe on any thread.
  virtual std::shared_ptr<std::byte> acquire(std::size_t bytes, std::size_t room) = 0;
};

/// A pool of ordinary memory.
std::shared_ptr<BufferPool> make_host_pool();

}  // namespace millstream::detail
