#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "millstream/pipeline/detail/node_kinds.hpp"
#include "profile/timeline.hpp"

namespace millstream::detail {

/// Puts `sample` among the few slowest, if it belongs there. Each sample and stage is listed once.
void rank_among(std::vector<SlowSample>& slowest, SlowSample sample);

/// The samples of a run on which a stage took the longest. Safe on any thread.
class SlowSamples {
 public:
  void add(Origin origin, const std::string& stage, double seconds);
  std::vector<SlowSample> list() const;

 private:
  mutable std::mutex mutex_;
  std::vector<SlowSample> slowest_;
};

/// Times the slots of one call of a map. Time lost to other programs is left out, unless the slot also slept.
class Stopwatch {
 public:
  /// It keeps the references.
  Stopwatch(SlowSamples& slowest, const std::string& stage, std::span<const Tag> tags);

 private:
  friend void lap(Stopwatch& stopwatch, std::size_t next);

  SlowSamples* slowest_;
  const std::string* stage_;
  std::span<const Tag> tags_;
  // When the slot in hand began.
  Clock::time_point began_;
  double cpu_seconds_;
  std::int64_t sleeps_;
};

}  // namespace millstream::detail
