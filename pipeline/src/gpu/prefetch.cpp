#include "millstream/pipeline/prefetch.hpp"

#include <utility>

#include "gpu/upload.hpp"

namespace millstream::detail {

Reader<Batch> prefetch_to(const Reader<Batch>& batches, Device device, const PrefetchOptions& options) {
  if (device != Device::cpu()) return prefetch_to(batches, open_gpu(device), options);
  const auto on_host = [](const Batch& batch, const Tag&, const Context&) { return batch.host(); };
  return add_map(batches, {.name = "prefetch"}, on_host,
                 {.transparent = true, .read_ahead = options.depth, .buffers = make_host_pool()});
}

Reader<Batch> prefetch_to(const Reader<Batch>& batches, std::shared_ptr<Gpu> gpu,
                          const PrefetchOptions& options) {
  const auto uploader = std::make_shared<Uploader>(std::move(gpu), options);
  const auto upload = [uploader](Batch& batch, const Tag&, const Context& context) {
    if (batch.size() == 0) return std::move(batch);
    with_batch_size(batch.size(),
                    [&] { batch = uploader->upload(batch, context.memory->lane_share(), context.copies); });
    return std::move(batch);
  };
  return add_map(
      batches, {.name = "prefetch"}, upload,
      {.transparent = true, .read_ahead = options.depth, .travels_singly = true, .buffers = uploader});
}

}  // namespace millstream::detail
