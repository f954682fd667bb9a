#include "millstream/pipeline/detail/buffer_pool.hpp"

#include <map>
#include <mutex>
#include <new>
#include <utility>

namespace millstream::detail {
namespace {

class HostPool final : public BufferPool, public std::enable_shared_from_this<HostPool> {
 public:
  std::shared_ptr<std::byte> acquire(std::size_t bytes) override {
    auto [capacity, memory] = reuse(bytes);
    if (!memory) {
      capacity = bytes + bytes / 8;  // Ragged batches vary a little in size.
      memory.reset(static_cast<std::byte*>(::operator new(capacity, std::align_val_t{alignment})));
    }
    return {memory.release(), [pool = weak_from_this(), capacity](std::byte* address) {
              Memory returned(address);
              if (const auto alive = pool.lock()) alive->keep(capacity, std::move(returned));
            }};
  }

 private:
  struct Free {
    void operator()(std::byte* address) const { ::operator delete(address, std::align_val_t{alignment}); }
  };
  using Memory = std::unique_ptr<std::byte, Free>;

  // A consumer that lets go of a hoard of batches should get that memory back.
  static constexpr std::size_t most_idle = 64;

  std::pair<std::size_t, Memory> reuse(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (const auto fit = idle_.lower_bound(bytes); fit != idle_.end()) {
      auto node = idle_.extract(fit);
      return {node.key(), std::move(node.mapped())};
    }
    // The new buffer replaces one that has proved too small.
    if (!idle_.empty()) idle_.erase(idle_.begin());
    return {};
  }

  void keep(std::size_t capacity, Memory memory) {
    const std::scoped_lock lock(mutex_);
    if (idle_.size() < most_idle) idle_.emplace(capacity, std::move(memory));
  }

  std::mutex mutex_;
  std::multimap<std::size_t, Memory> idle_;  // By capacity.
};

}  // namespace

std::shared_ptr<BufferPool> make_host_pool() { return std::make_shared<HostPool>(); }

}  // namespace millstream::detail
