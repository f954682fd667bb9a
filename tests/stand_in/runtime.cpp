// What the maths module gets from nvcc and CUDA's runtime. Kernels run one block at a time, the last first.

#include "cuda/runtime.hpp"

#include <cstring>

#include "device.hpp"
#include "kernels/block_wide.hpp"

namespace millstream::detail {
namespace {

constexpr kernels::Index resident_blocks = 264;

template <class Blocks>
void run_all(const Blocks& blocks) {
  for (kernels::Index block = blocks.count(); block-- > 0;) blocks(block);
}

cudaError_t status_of(bool has_context) { return has_context ? cudaSuccess : cudaErrorDeviceUninitialized; }

}  // namespace

cudaError_t start_runtime(RuntimeFacts& facts) {
  facts = {.version = 13000, .capability = 90, .recurrence_blocks = resident_blocks};
  return status_of(stand_in::is_current());
}

cudaError_t download_from_gpu(void* to, const void* from, std::size_t bytes) {
  stand_in::queue(nullptr, [=] { std::memcpy(to, from, bytes); });
  stand_in::drain();
  return status_of(stand_in::is_current());
}

cudaError_t launch_on_gpu(const kernels::Kernel& kernel, kernels::Index rows, kernels::Index width) {
  return status_of(stand_in::launch([=] {
    std::visit([&]<class K>(const K& chosen) { run_all(kernels::Blocks<K>{chosen, rows, width}); }, kernel);
  }));
}

cudaError_t launch_recurrence(const kernels::Link* links, kernels::Index count, kernels::Index blocks) {
  if (blocks < 1 || blocks > resident_blocks) return cudaErrorCooperativeLaunchTooLarge;
  return status_of(stand_in::launch_product([=] {
    for (const kernels::Link* link = links; link != links + count; ++link) run_all(kernels::LinkTiles(*link));
  }));
}

}  // namespace millstream::detail
