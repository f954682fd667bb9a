#pragma once

#include <array>
#include <cstring>
#include <memory>

#include "millstream/pipeline/detail/gpu.hpp"

namespace millstream::detail {

/// Copies from the CPU's memory to a GPU's, on the default stream, without waiting for that stream. The bytes
/// pass through two pinned buffers in turn, and a buffer is filled again only when its copies have been made.
class Staging {
 public:
  static constexpr std::size_t capacity = std::size_t{4} << 20U;

  explicit Staging(Gpu& gpu) : gpu_(&gpu) {
    for (Buffer& buffer : buffers_) buffer = {gpu.allocate_pinned(capacity), gpu.make_event()};
  }

  /// More than `capacity` bytes are copied directly, which does wait.
  void upload(void* to, const void* from, std::size_t bytes) {
    if (bytes == 0) return;
    if (bytes > capacity) return gpu_->copy_and_wait(to, from, bytes, nullptr);
    if (used_ + bytes > capacity) {
      gpu_->record(buffers_[0].copied.get(), nullptr);
      std::swap(buffers_[0], buffers_[1]);
      gpu_->synchronize(buffers_[0].copied.get());
      used_ = 0;
    }
    std::byte* place = buffers_[0].memory.get() + used_;
    std::memcpy(place, from, bytes);
    gpu_->copy(to, place, bytes, nullptr);
    constexpr std::size_t alignment = 256;
    used_ += (bytes + alignment - 1) / alignment * alignment;
  }

 private:
  struct Buffer {
    std::shared_ptr<std::byte> memory;
    std::shared_ptr<CUevent_st> copied;
  };

  Gpu* gpu_;
  std::array<Buffer, 2> buffers_;  // The first is being filled.
  std::size_t used_ = 0;
};

}  // namespace millstream::detail
