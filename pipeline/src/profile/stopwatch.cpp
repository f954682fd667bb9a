#include "profile/stopwatch.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <utility>

namespace millstream::detail {
namespace {

constexpr std::size_t most_slow_samples = 10;
// A quicker slot is not worth the system calls that would tell its work from its waits.
constexpr double least_slow_seconds = 100e-6;

std::int64_t sleeps_of_thread() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

}  // namespace

void rank_among(std::vector<SlowSample>& slowest, SlowSample sample) {
  const auto same = std::ranges::find_if(slowest, [&sample](const SlowSample& listed) {
    return listed.origin == sample.origin && listed.stage == sample.stage;
  });
  if (same == slowest.end()) {
    slowest.push_back(std::move(sample));
  } else {
    same->seconds = std::max(same->seconds, sample.seconds);
  }
  std::ranges::sort(slowest, std::greater(), &SlowSample::seconds);
  if (slowest.size() > most_slow_samples) slowest.pop_back();
}

void SlowSamples::add(Origin origin, const std::string& stage, double seconds) {
  const std::scoped_lock lock(mutex_);
  if (slowest_.size() < most_slow_samples || seconds > slowest_.back().seconds)
    rank_among(slowest_, {to_string(origin), stage, seconds});
}

std::vector<SlowSample> SlowSamples::list() const {
  const std::scoped_lock lock(mutex_);
  return slowest_;
}

Stopwatch::Stopwatch(SlowSamples& slowest, const std::string& stage, std::span<const Tag> tags)
    : slowest_(&slowest),
      stage_(&stage),
      tags_(tags),
      began_(Clock::now()),
      cpu_seconds_(seconds_on(CLOCK_THREAD_CPUTIME_ID)),
      sleeps_(sleeps_of_thread()) {}

void lap(Stopwatch& stopwatch, std::size_t next) {
  const Clock::time_point now = Clock::now();
  const double wall = seconds_between(std::exchange(stopwatch.began_, now), now);
  if (wall < least_slow_seconds) {
    stopwatch.cpu_seconds_ += wall;
    return;
  }
  const double used = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  const double cpu = used - std::exchange(stopwatch.cpu_seconds_, used);
  const std::int64_t sleeps = sleeps_of_thread();
  const double seconds = sleeps > std::exchange(stopwatch.sleeps_, sleeps) ? wall : cpu;
  if (next == 0 || seconds < least_slow_seconds) return;
  const Tag& tag = stopwatch.tags_[next - 1];
  if (!tag.notes || !tag.notes->group) stopwatch.slowest_->add(tag.origin, *stopwatch.stage_, seconds);
}

}  // namespace millstream::detail
