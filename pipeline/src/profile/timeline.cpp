#include "profile/timeline.hpp"

#include <fmt/format.h>

#include <utility>

namespace millstream::detail {

void Timeline::add(TimeSpan span) {
  if (!kept_) return;
  const std::scoped_lock lock(mutex_);
  if (spans_.size() < Profile::most_spans) spans_.push_back(std::move(span));
}

void Timeline::add(const std::string& stage, const char* role, Clock::time_point start,
                   Clock::time_point end) {
  if (!kept_) return;
  std::unique_lock lock(mutex_);
  auto& numbers = numbers_[role];
  const std::size_t number = numbers.emplace(std::this_thread::get_id(), numbers.size() + 1).first->second;
  lock.unlock();
  add({fmt::format("{} {}", role, number), stage, seconds_between(start_, start),
       seconds_between(start, end)});
}

std::vector<TimeSpan> Timeline::spans() const {
  const std::scoped_lock lock(mutex_);
  return spans_;
}

}  // namespace millstream::detail
