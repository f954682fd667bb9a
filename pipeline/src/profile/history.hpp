#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "millstream/pipeline/profile.hpp"
#include "profile/timeline.hpp"

namespace millstream::detail {

/// If there are too many moments, keeps some that are evenly spread, and the last.
void thin_out(std::vector<Moment>& moments);

/// How a run has progressed, if its timeline is kept. Safe on any thread.
class History {
 public:
  explicit History(const Timeline& timeline) : timeline_(&timeline) {}

  /// Notes how many samples the consumer has taken, unless the last moment is too recent.
  void note(std::uint64_t samples);
  /// The moments so far, and the present one.
  std::vector<Moment> until_now(std::uint64_t samples) const;

 private:
  Moment now(std::uint64_t samples) const;

  const Timeline* timeline_;
  double cpu_at_start_ = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
  mutable std::mutex mutex_;
  std::vector<Moment> moments_;
};

}  // namespace millstream::detail
