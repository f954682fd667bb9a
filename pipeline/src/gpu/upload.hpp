#pragma once

#include <memory>
#include <mutex>

#include "batch/pool.hpp"
#include "millstream/pipeline/batch.hpp"
#include "millstream/pipeline/detail/buffer_pool.hpp"
#include "millstream/pipeline/detail/gpu.hpp"
#include "millstream/pipeline/prefetch.hpp"
#include "profile/copy_meter.hpp"

namespace millstream::detail {

/// Lends pinned memory to collate batches in, and copies them to a GPU. Three waits keep that safe:
///
///  1. Collation waits for the last copy out of its pinned buffer.
///  2. A copy waits for the consumer's last work on its device buffer.
///  3. The consumer's stream waits for the copy.
///
/// Only the first blocks a thread, which is one of the reader's. It is also what keeps the reader from
/// running ahead of a consumer that queues work faster than the GPU does it.
class Uploader final : public BufferPool {
 public:
  Uploader(std::shared_ptr<Gpu> gpu, const PrefetchOptions& options);

  std::shared_ptr<std::byte> acquire(std::size_t bytes, std::size_t room) override;
  /// Queues one copy, and returns the batch as it will be on the GPU. With `pin_only`, it gives the batch in
  /// pinned memory instead, and the copy that collation waits for is the consumer's.
  Batch upload(const Batch& batch, std::size_t room, const std::shared_ptr<CopyMeter>& meter);

 private:
  struct PinnedBuffer {
    std::shared_ptr<std::byte> memory;
    std::shared_ptr<CUevent_st> copied;
  };

  struct DeviceBuffer {
    std::shared_ptr<std::byte> memory;
    std::shared_ptr<CUevent_st> consumed;
  };

  struct PinnedLoan;
  const PinnedBuffer* pinned_home(const Batch& batch) const;
  Batch repacked(const Batch& batch, std::size_t room);
  Batch copy_to_device(const Batch& batch, const PinnedBuffer& pinned,
                       const std::shared_ptr<CopyMeter>& meter);

  std::shared_ptr<Gpu> gpu_;
  Stream consumer_;
  bool pin_only_;
  std::shared_ptr<CUstream_st> copies_;
  std::mutex queueing_;  // Keeps each copy next to its own timers.
  Pool<PinnedBuffer> pinned_;
  Pool<DeviceBuffer> on_device_;
};

}  // namespace millstream::detail
