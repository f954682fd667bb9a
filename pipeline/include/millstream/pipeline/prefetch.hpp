#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <utility>

#include "millstream/pipeline/batch.hpp"
#include "millstream/pipeline/map.hpp"

namespace millstream {

/// Keeps `depth` more items ready, if the memory limit allows, to ride out slow spells. The batches before
/// it are collated into its buffers, which it reuses from pass to pass. It changes no byte.
inline auto prefetch(std::size_t depth = 4) {
  detail::require(depth > 0, "prefetch: the depth must be at least 1");
  return [depth]<class T>(const Reader<T>& reader) {
    return detail::add_map(reader, {.name = "prefetch"},
                           [](T& item, const Tag&, const detail::Context&) { return std::move(item); },
                           {.transparent = true, .read_ahead = depth, .buffers = detail::make_host_pool()});
  };
}

struct PrefetchOptions {
  std::size_t depth = 4;
  /// The stream on which the consumer uses the batches. It must outlive them, and may not be
  /// cudaStreamPerThread, which is another stream on each thread.
  Stream stream = nullptr;
  /// Leaves the batches in pinned memory on the CPU, for a consumer that queues its own copies on `stream`.
  bool pin_only = false;
};

namespace detail {

class Gpu;
Reader<Batch> prefetch_to(const Reader<Batch>& batches, Device device, const PrefetchOptions& options);
Reader<Batch> prefetch_to(const Reader<Batch>& batches, std::shared_ptr<Gpu> gpu,
                          const PrefetchOptions& options);

}  // namespace detail

/// The same, but delivers batches on `device`. For a GPU they are collated into pinned memory, and copied
/// ahead on a stream of their own. Queue work on `options.stream` while you hold a batch: that work waits
/// for the copy, and the batch's memory is not reused before that work is done.
///
///     samples | batch(64) | prefetch(Device::cuda(0), {.stream = stream})
inline auto prefetch(Device device, PrefetchOptions options = {}) {
  detail::require(options.depth > 0, "prefetch: the depth must be at least 1");
  return [device, options]<class T>(const Reader<T>& reader) {
    static_assert(std::same_as<T, Batch>, "prefetch: only batches can go to a device");
    return detail::prefetch_to(reader, device, options);
  };
}

}  // namespace millstream
