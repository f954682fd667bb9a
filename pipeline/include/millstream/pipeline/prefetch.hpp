#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <utility>

#include "millstream/pipeline/batch.hpp"
#include "millstream/pipeline/map.hpp"

namespace millstream {

/// Keeps `depth` more samples or batches ready, if the memory limit allows, to ride out slow spells. Every
/// stage reads ahead even without it. Batches are collated into the prefetch's own buffers, which it reuses
/// from pass to pass. Adding or removing it changes neither the batches nor a position.
inline auto prefetch(std::size_t depth = 4) {
  detail::require(depth > 0, "prefetch: the depth must be at least 1");
  return [depth]<class T>(const Reader<T>& reader) {
    return detail::add_map(reader, {.name = "prefetch"},
                           [](T& item, const Tag&, const detail::Context&) { return std::move(item); },
                           {.transparent = true, .read_ahead = depth, .buffers = detail::make_host_pool()});
  };
}

/// The options of a `prefetch` to a device.
struct PrefetchOptions {
  /// How many batches to keep ready, at least 1. Each of the run's threads may have one more under way.
  std::size_t depth = 4;
  /// The CUDA stream on which the consumer uses the batches, by default the legacy default stream. The stream
  /// must outlive the batches. It may not be `cudaStreamPerThread`, which is a different stream on each
  /// thread.
  Stream stream = nullptr;
  /// Leaves the batches in pinned memory on the CPU, for a consumer that queues its own copies on `stream`. A
  /// batch's memory is not reused before those copies are done.
  bool pin_only = false;
};

namespace detail {

class Gpu;
Reader<Batch> prefetch_to(const Reader<Batch>& batches, Device device, const PrefetchOptions& options);
Reader<Batch> prefetch_to(const Reader<Batch>& batches, std::shared_ptr<Gpu> gpu,
                          const PrefetchOptions& options);

}  // namespace detail

/// Keeps Batches ready on `device`, which may be the CPU. For a GPU, batches are collated into pinned memory
/// and copied ahead on a separate stream. Applying the stage throws an Error if that GPU is not there.
///
/// Queue your work on `options.stream` while you hold a batch, and you never need to synchronise: the work
/// waits for the copy, and the batch's memory is not reused before the work is done.
///
///     samples | batch(64) | prefetch(Device::cuda(0), {.stream = stream})
inline auto prefetch(Device device, PrefetchOptions options = {}) {
  detail::require(options.depth > 0, "prefetch: the depth must be at least 1");
  return [device, options]<class T>(const Reader<T>& reader) {
    static_assert(std::same_as<T, Batch>, "prefetch: only batches can go to a device, so put it after batch");
    return detail::prefetch_to(reader, device, options);
  };
}

}  // namespace millstream
