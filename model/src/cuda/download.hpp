#pragma once

#include <cstring>
#include <memory>
#include <utility>

#include "kernels/backend.hpp"
#include "millstream/pipeline/detail/gpu.hpp"

namespace millstream::detail {

/// Copies on the default stream into pinned memory, since a copy into any other memory would wait.
class PinnedDownload final : public Download {
 public:
  explicit PinnedDownload(std::shared_ptr<Gpu> gpu) : gpu_(std::move(gpu)), copied_(gpu_->make_event()) {}

  void start(const void* from, std::size_t bytes) override {
    if (bytes > capacity_) {  // Freeing the old memory waits for the whole GPU, so this takes room to spare.
      memory_ = gpu_->allocate_pinned(2 * bytes);
      capacity_ = 2 * bytes;
    }
    bytes_ = bytes;
    gpu_->copy(memory_.get(), from, bytes, nullptr);
    gpu_->record(copied_.get(), nullptr);
  }

  void finish(void* to) override {
    gpu_->synchronize(copied_.get());
    std::memcpy(to, memory_.get(), bytes_);
  }

 private:
  std::shared_ptr<Gpu> gpu_;
  std::shared_ptr<CUevent_st> copied_;
  std::shared_ptr<std::byte> memory_;
  std::size_t capacity_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace millstream::detail
