#include "gpu/upload.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "batch/column_arrays.hpp"

namespace millstream::detail {

/// The deleter of a pinned slab. Any array in the slab leads back to it, and so to the buffer.
struct Uploader::PinnedLoan {
  void operator()(std::byte* /*memory*/) { buffer.reset(); }

  std::shared_ptr<PinnedBuffer> buffer;
  std::shared_ptr<CUstream_st> copies;  // Tells whose buffer it is.
};

Uploader::Uploader(std::shared_ptr<Gpu> gpu, const PrefetchOptions& options)
    : gpu_(std::move(gpu)),
      consumer_(options.stream),
      pin_only_(options.pin_only),
      copies_(gpu_->make_stream()),
      pinned_(
          [this](std::size_t bytes) {
            return PinnedBuffer{gpu_->allocate_pinned(bytes), gpu_->make_event()};
          },
          options.depth + 1),
      on_device_(
          [this](std::size_t bytes) { return DeviceBuffer{gpu_->allocate(bytes), gpu_->make_event()}; },
          options.depth + 1) {}

std::shared_ptr<std::byte> Uploader::acquire(std::size_t bytes, std::size_t room) {
  const auto after_consumer = [gpu = gpu_, stream = consumer_](PinnedBuffer& returned) {
    try {
      gpu->record(returned.copied.get(), stream);
    } catch (const Error&) {
      returned.copied.reset();  // There is nothing safe to wait for, so the next loan must fail.
    }
  };
  const auto buffer = pin_only_ ? pinned_.lend(bytes, room, after_consumer) : pinned_.lend(bytes, room);
  if (!buffer->copied) throw Error("the consumer's stream has failed or been destroyed");
  gpu_->synchronize(buffer->copied.get());
  return {buffer->memory.get(), PinnedLoan{buffer, copies_}};
}

Batch Uploader::upload(const Batch& batch, std::size_t room, const std::shared_ptr<CopyMeter>& meter) {
  Batch host = batch.host();
  if (pinned_home(host) == nullptr) host = repacked(host, room);
  const PinnedBuffer* pinned = pinned_home(host);
  return pinned != nullptr && !pin_only_ ? copy_to_device(host, *pinned, meter) : host;
}

/// The buffer of ours that holds all of the batch's arrays, if there is one.
const Uploader::PinnedBuffer* Uploader::pinned_home(const Batch& batch) const {
  const PinnedBuffer* home = nullptr;
  bool whole = true;
  for_each_array(batch.columns(), [&](const Tensor& array) {
    const auto* loan = std::get_deleter<PinnedLoan>(owner_of(array));
    const PinnedBuffer* buffer = loan != nullptr && loan->copies == copies_ ? loan->buffer.get() : nullptr;
    if (home == nullptr) home = buffer;
    whole = whole && (array.bytes() == 0 || (buffer != nullptr && buffer == home));
  });
  return whole ? home : nullptr;
}

/// For a batch that was made or changed after collation, or collated for an earlier prefetch.
Batch Uploader::repacked(const Batch& batch, std::size_t room) {
  std::size_t bytes = 0;
  for_each_array(batch.columns(), [&](const Tensor& array) { bytes += padded(array.bytes()); });
  const std::shared_ptr<std::byte> slab = acquire(bytes, room);
  std::byte* place = slab.get();
  std::vector<Column> columns(batch.columns().begin(), batch.columns().end());
  for_each_array(columns, [&](Tensor& array) {
    require(array.device() == Device::cpu(), "prefetch: a batch's columns must start on the CPU");
    std::copy_n(static_cast<const std::byte*>(array.data()), array.bytes(), place);
    array = {{slab, place}, array.dtype(), array.shape()};
    place += padded(array.bytes());
  });
  return batch.with_columns(std::move(columns));
}

Batch Uploader::copy_to_device(const Batch& batch, const PinnedBuffer& pinned,
                               const std::shared_ptr<CopyMeter>& meter) {
  const auto offset_of = [&](const Tensor& array) -> std::size_t {
    return array.bytes() == 0 ? 0 : static_cast<const std::byte*>(array.data()) - pinned.memory.get();
  };
  std::size_t bytes = 0;
  for_each_array(batch.columns(),
                 [&](const Tensor& array) { bytes = std::max(bytes, offset_of(array) + array.bytes()); });

  // A batch that nobody looked at was never on the consumer's stream, which may be gone by then.
  const auto used = std::make_shared<std::atomic<bool>>(false);
  const auto buffer =
      on_device_.lend(bytes, SIZE_MAX, [gpu = gpu_, stream = consumer_, used](DeviceBuffer& returned) {
        try {
          if (*used) gpu->record(returned.consumed.get(), stream);
        } catch (const Error&) {
          returned.consumed.reset();  // There is nothing safe to wait for, so the next loan must fail.
        }
      });
  if (!buffer->consumed) throw Error("the consumer's stream has failed or been destroyed");

  const CopyMeter::Copy copy{gpu_->make_timer(), gpu_->make_timer(), gpu_->make_timer(), bytes};
  {
    const std::scoped_lock lock(queueing_);
    gpu_->record(copy.due.get(), copies_.get());
    gpu_->wait(copies_.get(), buffer->consumed.get());
    gpu_->record(copy.started.get(), copies_.get());
    gpu_->copy(buffer->memory.get(), pinned.memory.get(), bytes, copies_.get());
    gpu_->record(copy.ended.get(), copies_.get());
    gpu_->record(pinned.copied.get(), copies_.get());
    meter->add_copy(gpu_, copy);
  }

  std::vector<Column> columns(batch.columns().begin(), batch.columns().end());
  for_each_array(columns, [&](Tensor& array) {
    array = {{buffer, buffer->memory.get() + offset_of(array)}, array.dtype(), array.shape(), gpu_->device()};
  });
  // Were the wait queued now, the consumer's work on earlier batches would stand behind this copy.
  const auto before_use = [gpu = gpu_, stream = consumer_, buffer, used, meter, filled = copy.ended] {
    *used = true;
    const CopyMeter::Timer needed = gpu->make_timer();
    gpu->record(needed.get(), stream);
    gpu->wait(stream, filled.get());
    meter->add_use(gpu, needed, filled);
  };
  return on_device(batch, std::move(columns), consumer_, before_use);
}

}  // namespace millstream::detail
