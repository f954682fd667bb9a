#include "millstream/pipeline/detail/buffer_pool.hpp"

#include <new>

#include "batch/pool.hpp"

namespace millstream::detail {
namespace {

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
    return Memory(static_cast<std::byte*>(::operator new(capacity, std::align_val_t{alignment})));
  }};
};

}  // namespace

std::shared_ptr<BufferPool> make_host_pool() { return std::make_shared<HostPool>(); }

}  // namespace millstream::detail
