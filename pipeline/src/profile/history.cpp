#include "profile/history.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <utility>

namespace millstream::detail {
namespace {

constexpr std::size_t most_moments = 400;

/// Moments this far apart fill half of their room.
double gap_after(double seconds) { return std::max(10e-3, 2 * seconds / most_moments); }

std::size_t resident_bytes() {
  std::size_t mapped = 0;
  std::size_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

}  // namespace

void thin_out(std::vector<Moment>& moments) {
  if (moments.size() < most_moments) return;
  const double gap = gap_after(moments.back().seconds);
  std::vector<Moment> kept;
  for (const Moment& moment : moments) {
    if (kept.empty() || moment.seconds >= kept.back().seconds + gap || &moment == &moments.back())
      kept.push_back(moment);
  }
  moments = std::move(kept);
}

void History::note(std::uint64_t samples) {
  if (!timeline_->kept()) return;
  const std::scoped_lock lock(mutex_);
  const double last = moments_.empty() ? 0 : moments_.back().seconds;
  if (timeline_->seconds() < last + gap_after(last)) return;
  moments_.push_back(now(samples));
  thin_out(moments_);
}

std::vector<Moment> History::until_now(std::uint64_t samples) const {
  if (!timeline_->kept()) return {};
  const std::scoped_lock lock(mutex_);
  std::vector<Moment> moments = moments_;
  moments.push_back(now(moments.empty() ? samples : std::max(samples, moments.back().samples)));
  return moments;
}

Moment History::now(std::uint64_t samples) const {
  return {timeline_->seconds(), samples, seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_at_start_,
          resident_bytes()};
}

}  // namespace millstream::detail
