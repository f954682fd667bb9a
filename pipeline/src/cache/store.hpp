#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "millstream/pipeline/detail/chunk.hpp"
#include "millstream/pipeline/detail/context.hpp"

namespace millstream::detail {

/// Where a cache keeps samples. It may forget any of them, since the maps can always make them again. Every
/// call is safe on any thread, and from several runs at once.
class Store {
 public:
  virtual ~Store() = default;

  /// Before each run.
  virtual void open() { full_ = false; }
  /// Empty unless the sample is there, sound and fresh.
  virtual Cached find(const Key& key, const Context& context) = 0;
  virtual void keep(const Key& key, const Cached& sample, const Context& context) = 0;

  /// Once it is, the run offers it no more.
  bool is_full() const { return full_; }

 protected:
  void give_up(const std::string& reason, const Context& context) {
    if (!full_.exchange(true))
      context.warn("cache: " + reason + "; the samples that are not in it will be made again");
  }

 private:
  std::atomic<bool> full_ = false;
};

/// `bytes` is kept up to date with its size.
std::shared_ptr<Store> make_memory_store(std::shared_ptr<Memory::Count> bytes);
std::shared_ptr<Store> make_disk_store(std::string folder);

}  // namespace millstream::detail
