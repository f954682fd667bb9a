#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <variant>

#include "binding.hpp"

namespace millstream::python {

using AnyReader = std::variant<Records, Batches>;
using Item = std::variant<Record, Batch>;

/// A run of either kind of reader. Nothing here takes the GIL, but the options' callbacks may.
class Feed {
 public:
  Feed(const AnyReader& reader, const OpenOptions& options);

  /// Nothing at the end, or once the feed has been cancelled.
  std::optional<Item> fetch();
  /// Nothing once the feed has been destroyed by a Closing.
  std::optional<Position> position();
  /// Valid until a Closing is made of the feed.
  detail::Execution& execution() const { return *execution_; }

 private:
  friend class Closing;

  std::recursive_mutex consumer_;  // A signal's handler may ask for the position in the middle of a fetch.
  detail::Execution* execution_ = nullptr;
  std::function<std::optional<Item>()> next_;  // It owns the run.
};

/// Cancels a feed, and destroys its run on a new thread. That takes as long as the calls in progress do, one
/// of which may be stuck, or may be the very one that has asked for this by collecting garbage.
class Closing {
 public:
  explicit Closing(std::shared_ptr<Feed> feed, bool hurried = false);
  Closing(const Closing&) = delete;
  Closing& operator=(const Closing&) = delete;
  /// Waits until half a second after the start, or a tenth if hurried, and then leaves the thread to finish
  /// alone. The caller must not hold the GIL.
  ~Closing();

 private:
  std::chrono::steady_clock::time_point deadline_;
  std::future<void> done_;
  std::thread thread_;
};

}  // namespace millstream::python
