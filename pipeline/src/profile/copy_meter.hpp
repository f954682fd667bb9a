#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "millstream/pipeline/detail/gpu.hpp"
#include "millstream/pipeline/profile.hpp"
#include "profile/timeline.hpp"

namespace millstream::detail {

/// Adds up the times between events on a GPU's streams, as they come to pass. It never waits for one. Safe on
/// any thread.
class CopyMeter {
 public:
  using Timer = std::shared_ptr<CUevent_st>;

  /// A copy's turn on its stream comes, it starts once its buffer is free, and it ends.
  struct Copy {
    Timer due;
    Timer started;
    Timer ended;
    std::size_t bytes = 0;
  };

  explicit CopyMeter(std::shared_ptr<Timeline> timeline) : timeline_(std::move(timeline)) {}

  void add_copy(const std::shared_ptr<Gpu>& gpu, const Copy& copy);
  /// The consumer's stream needs the result of a copy that has been added.
  void add_use(const std::shared_ptr<Gpu>& gpu, Timer needed, Timer ended);

  /// Of what has happened so far. Nothing if no copy was ever queued.
  std::optional<CopyProfile> profile();

 private:
  void settle();

  std::shared_ptr<Timeline> timeline_;
  std::mutex mutex_;
  std::shared_ptr<Gpu> gpu_;
  std::deque<Copy> copies_;
  std::deque<std::pair<Timer, Timer>> uses_;
  CopyProfile totals_;
  // These tie the GPU's clock to the run's.
  Timer first_;
  double first_seconds_ = 0;
};

}  // namespace millstream::detail
