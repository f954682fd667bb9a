#include "buffer.hpp"

#include <sys/mman.h>

#include <new>

namespace millstream::detail {

std::shared_ptr<void> allocate_aligned(std::size_t bytes) {
  static constexpr std::align_val_t cache_line{64};
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  void* const memory = ::operator new(bytes, cache_line);
  // Large tables are read at random, and large matrices in long strides. If the hint is refused, no harm.
  void* first = memory;
  if (std::align(huge_page, huge_page, first, bytes) != nullptr)
    madvise(first, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  return {memory, [](void* owned) { ::operator delete(owned, cache_line); }};
}

}  // namespace millstream::detail
