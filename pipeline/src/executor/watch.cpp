#include "executor/watch.hpp"

#include <fmt/format.h>

#include <utility>

namespace millstream::detail {

Watch::Entry::Entry(Watch& watch, const std::string& stage, std::function<Origin()> where)
    : watch_(watch), stage_(stage), where_(std::move(where)) {
  const std::scoped_lock lock(watch_.mutex_);
  watch_.running_.push_back(this);
}

Watch::Entry::~Entry() {
  const std::scoped_lock lock(watch_.mutex_);
  std::erase(watch_.running_, this);
}

std::string Watch::report(double waited_seconds) const {
  std::string cause = fmt::format("still waiting for input after {:.1f} s", waited_seconds);
  const std::scoped_lock lock(mutex_);
  if (running_.empty()) return cause;
  const Entry& oldest = *running_.front();
  return Error(oldest.where_(), oldest.stage_, std::move(cause)).what();
}

}  // namespace millstream::detail
