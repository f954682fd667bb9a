#include "millstream/pipeline/prefetch.hpp"

#include <utility>

#include "gpu/upload.hpp"

namespace millstream::detail {

Reader<Batch> prefetch_to(const Reader<Batch>& batches, Device device, const PrefetchOptions& options) {
  if (device != Device::cpu()) return prefetch_to(batches, open_gpu(device), options);
  return add_map(
      batches,
      {.name = "prefetch", .transparent = true, .read_ahead = options.depth, .buffers = make_host_pool()},
      [](const Batch& batch, const Tag&, const Context&) { return batch.host(); });
}

Reader<Batch> prefetch_to(const Reader<Batch>& batches, std::shared_ptr<Gpu> gpu,
                          const PrefetchOptions& options) {
  const auto uploader = std::make_shared<Uploader>(std::move(gpu), options.stream, options.depth);
  return add_map(batches,
                 {.name = "prefetch",
                  .transparent = true,
                  .read_ahead = options.depth,
                  .travels_singly = true,
                  .buffers = uploader},
                 [uploader](Batch& batch, const Tag&, const Context& context) {
                   if (batch.size() == 0) return std::move(batch);
                   with_batch_size(batch.size(), [&] {
                     batch = uploader->upload(batch, context.memory->lane_share(), context.copies);
                   });
                   return std::move(batch);
                 });
}

}  // namespace millstream::detail
