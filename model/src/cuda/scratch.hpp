#pragma once

#include <memory>

#include "millstream/pipeline/detail/gpu.hpp"

namespace millstream::detail {

/// Device memory that only grows. Each time it does, the whole GPU is waited for, so it takes room to spare.
class Scratch {
 public:
  void* reserve(Gpu& gpu, std::size_t bytes) {
    if (bytes > capacity_) {
      memory_ = gpu.allocate(bytes + bytes / 4);
      capacity_ = bytes + bytes / 4;
    }
    return memory_.get();
  }

 private:
  std::shared_ptr<std::byte> memory_;
  std::size_t capacity_ = 0;
};

}  // namespace millstream::detail
