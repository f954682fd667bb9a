#include <mutex>
#include <unordered_map>
#include <utility>

#include "cache/store.hpp"
#include "millstream/pipeline/detail/fork.hpp"

namespace millstream::detail {
namespace {

class MemoryStore final : public Store {
 public:
  explicit MemoryStore(std::shared_ptr<Memory::Count> bytes) : bytes_(std::move(bytes)) {}

  Cached find(const Key& key, const Context& context) override {
    const std::scoped_lock lock(mutex_);
    // A shuffle may have grown since, or this run's limit may be lower.
    while (!entries_.empty() && context.memory->cache_room() < 0) {
      forget(entries_.begin());
      report_full(context);
    }
    const auto entry = entries_.find(key.low);
    if (entry == entries_.end()) return {};
    if (entry->second.key == key) return entry->second.found;
    forget(entry);
    return {};
  }

  void keep(const Key& key, const Cached& sample, const Context& context) override {
    const std::scoped_lock lock(mutex_);
    if (std::cmp_greater(cost_of(sample), context.memory->cache_room())) return report_full(context);
    if (entries_.try_emplace(key.low, Ticket{key, sample}).second) *bytes_ += cost_of(sample);
  }

 private:
  using Entries = std::unordered_map<std::uint64_t, Ticket>;

  static std::size_t cost_of(const Cached& sample) { return sample.bytes + 2 * slot_overhead; }

  void forget(Entries::iterator entry) {
    *bytes_ -= cost_of(entry->second.found);
    entries_.erase(entry);
  }

  void report_full(const Context& context) {
    give_up("the memory limit of " + size_text(static_cast<double>(context.memory->limit())) +
                " has no room for more",
            context);
  }

  std::shared_ptr<Memory::Count> bytes_;
  ForkSafeMutex mutex_;
  Entries entries_;
};

}  // namespace

std::shared_ptr<Store> make_memory_store(std::shared_ptr<Memory::Count> bytes) {
  return std::make_shared<MemoryStore>(std::move(bytes));
}

}  // namespace millstream::detail
