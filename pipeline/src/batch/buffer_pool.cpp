#include "millstream/pipeline/detail/buffer_pool.hpp"

#include <sys/mman.h>

#include <memory>
#include <new>

#include "batch/pool.hpp"

namespace millstream::detail {
namespace {

/// Each run fills new buffers, and a fault for every 4 KiB of a large one costs more than writing it.
void prefer_huge_pages(void* start, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  if (std::align(huge_page, huge_page, start, bytes) == nullptr) return;
  madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);  // The kernel is free to refuse.
}

class HostPool final : public BufferPool {
 public:
  std::shared_ptr<std::byte> acquire(std::size_t bytes, std::size_t room) override {
    const auto memory = pool_.lend(bytes, room);
    return {memory, memory->get()};
  }

 private:
  struct Free {
    void operator()(std::byte* address) const { ::operator delete(address, std::align_val_t{alignment}); }
  };
  using Memory = std::unique_ptr<std::byte, Free>;

  Pool<Memory> pool_{[](std::size_t capacity) {
    Memory memory(static_cast<std::byte*>(::operator new(capacity, std::align_val_t{alignment})));
    prefer_huge_pages(memory.get(), capacity);
    return memory;
  }};
};

}  // namespace

std::shared_ptr<BufferPool> make_host_pool() { return std::make_shared<HostPool>(); }

}  // namespace millstream::detail
