#pragma once

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "millstream/pipeline/detail/fork.hpp"

namespace millstream::detail {

/// Lends out buffers, which come back with their last handle and may outlive the pool. With a rotation, the
/// one that has been idle longest goes out first, as the likeliest to have no work still queued on it.
/// Without, the latest that the same core borrowed does, as the likeliest to be in its cache.
template <class Buffer>
class Pool {
 public:
  using Make = std::function<Buffer(std::size_t capacity)>;

  /// It makes `rotation` buffers before it reuses any. Without that, a borrower who only queues work and
  /// lets go at once would get the same buffer every time, and nothing would overlap.
  explicit Pool(Make make, std::size_t rotation = 0) : make_(std::move(make)), rotation_(rotation) {}

  /// Both the rotation and the idle buffers are kept within about `room` bytes. Calls `on_return`, which may
  /// not throw, just before the buffer becomes idle.
  std::shared_ptr<Buffer> lend(std::size_t bytes, std::size_t room,
                               std::function<void(Buffer&)> on_return = {}) {
    idle_->room = room;
    const std::size_t loan_number = ++loans_;
    const bool fills_rotation = loan_number <= rotation_ && loan_number * bytes <= room;
    const int core = rotation_ == 0 ? sched_getcpu() : 0;
    Entries lent = fills_rotation ? Entries() : idle_->take(bytes, core);
    if (lent.empty() || lent.front().capacity < bytes) {
      lent.clear();
      const std::size_t capacity = bytes + bytes / 8 + 1;  // Ragged batches vary a little in size.
      lent.push_back({capacity, make_(capacity)});
    }
    lent.front().core = core;
    const auto loan = std::make_shared<Loan>(std::move(lent), idle_, std::move(on_return));
    return {loan, &loan->entry.front().buffer};
  }

 private:
  struct Entry {
    std::size_t capacity;
    Buffer buffer;
    int core = 0;  // That borrowed it last.
  };
  // Entries move between lists, so returning one cannot fail and none is freed under the lock.
  using Entries = std::list<Entry>;

  class Idle {
   public:
    explicit Idle(bool latest_first) : latest_first_(latest_first) { by_core_.try_emplace(0); }

    /// The first that fits, or else the first, which a larger one will replace. It is another core's only if
    /// this one has none.
    Entries take(std::size_t bytes, int core) {
      Entries taken;
      const std::scoped_lock lock(mutex_);
      auto home = by_core_.try_emplace(core).first;  // Made now, so that `keep` need not.
      if (home->second.empty())
        home = std::ranges::find_if(by_core_, [](const auto& other) { return !other.second.empty(); });
      if (home == by_core_.end()) return taken;
      Entries& entries = home->second;
      const auto fit =
          std::ranges::find_if(entries, [&](const Entry& entry) { return entry.capacity >= bytes; });
      taken.splice(taken.end(), entries, fit != entries.end() ? fit : entries.begin());
      bytes_ -= taken.front().capacity;
      return taken;
    }

    void keep(Entries& returned) {
      // A consumer that lets go of a hoard of batches should get that memory back.
      constexpr std::size_t most_bytes = std::size_t{1} << 30U;
      const std::scoped_lock lock(mutex_);
      if (bytes_ > std::min<std::size_t>(most_bytes, room)) return;
      bytes_ += returned.front().capacity;
      Entries& entries = by_core_[returned.front().core];
      entries.splice(latest_first_ ? entries.begin() : entries.end(), returned);
    }

    std::atomic<std::size_t> room = 0;

   private:
    bool latest_first_;
    ForkSafeMutex mutex_;
    std::map<int, Entries> by_core_;
    std::size_t bytes_ = 0;
  };

  struct Loan {
    Loan(Entries entry, std::weak_ptr<Idle> pool, std::function<void(Buffer&)> on_return)
        : entry(std::move(entry)), pool(std::move(pool)), on_return(std::move(on_return)) {}
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() {
      if (on_return) on_return(entry.front().buffer);
      if (const auto idle = pool.lock()) idle->keep(entry);
    }

    Entries entry;
    std::weak_ptr<Idle> pool;
    std::function<void(Buffer&)> on_return;
  };

  Make make_;
  std::size_t rotation_;
  std::atomic<std::size_t> loans_ = 0;
  std::shared_ptr<Idle> idle_ = std::make_shared<Idle>(rotation_ == 0);
};

}  // namespace millstream::detail
