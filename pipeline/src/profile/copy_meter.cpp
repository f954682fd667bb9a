#include "profile/copy_meter.hpp"

#include <algorithm>
#include <utility>

namespace millstream::detail {

void CopyMeter::add_copy(const std::shared_ptr<Gpu>& gpu, const Copy& copy) {
  const std::scoped_lock lock(mutex_);
  if (!gpu_) {
    gpu_ = gpu;
    first_ = copy.due;
    first_seconds_ = timeline_->seconds();
  }
  if (gpu != gpu_) return;  // Two GPUs have no clock in common.
  settle();
  copies_.push_back(copy);
}

void CopyMeter::add_use(const std::shared_ptr<Gpu>& gpu, Timer needed, Timer ended) {
  const std::scoped_lock lock(mutex_);
  if (gpu == gpu_) uses_.emplace_back(std::move(needed), std::move(ended));
}

std::optional<CopyProfile> CopyMeter::profile() {
  const std::scoped_lock lock(mutex_);
  if (!gpu_) return std::nullopt;
  settle();
  return totals_;
}

void CopyMeter::settle() {
  const auto between = [this](const Timer& from, const Timer& to) {
    return gpu_->seconds_between(from.get(), to.get());
  };
  for (; !copies_.empty(); copies_.pop_front()) {
    const Copy& copy = copies_.front();
    const auto seconds = between(copy.started, copy.ended);
    if (!seconds) break;
    totals_.bytes += copy.bytes;
    totals_.seconds += *seconds;
    totals_.blocked_seconds += between(copy.due, copy.started).value_or(0);
    if (timeline_->kept())
      timeline_->add(
          {"copy stream", "copy", first_seconds_ + between(first_, copy.started).value_or(0), *seconds});
  }
  for (; !uses_.empty(); uses_.pop_front()) {
    const auto seconds = between(uses_.front().first, uses_.front().second);
    if (!seconds) break;
    totals_.awaited_seconds += std::max(*seconds, 0.0);
  }
}

}  // namespace millstream::detail
