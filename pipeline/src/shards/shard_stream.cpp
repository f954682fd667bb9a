#include "shards/shard_stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "storage/run_scope.hpp"
#include "storage/schemes.hpp"

namespace millstream::detail {

ShardStream::ShardStream(const ShardPass& pass, std::size_t turn, std::uint64_t first)
    : pass_(&pass), turn_(turn), first_(first), thread_([this, first](const std::stop_token& stop) {
        const RunScope scope(stop, *pass_->context->memory);
        Lot lot;
        std::exception_ptr failure;
        try {
          read_shard(first, stop, lot);
        } catch (...) {
          failure = std::current_exception();
        }
        deliver(std::move(lot), true, failure);
      }) {}

/// Leaves the last samples in `lot`, also when it throws.
void ShardStream::read_shard(std::uint64_t number, const std::stop_token& stop, Lot& lot) {
  const Shard& shard = pass_->at(turn_);
  const std::uint64_t count = pass_->counted ? shard.samples.value_or(0) : endless;
  const auto miscounted = [&] {
    return RunFault({shard.file}, {}, fmt::format("the shard no longer has its {} samples", count),
                    "if it has an index, write that again with `millstream index`");
  };
  const std::unique_ptr<ShardCursor> cursor =
      pass_->format->open(pass_->order[turn_], number, *pass_->context->memory, stop);
  for (std::size_t most = await_room(stop); std::optional<ShardSample> sample = cursor->next();) {
    throw_if_stopped(stop, shard.file);
    // Nobody asks for more after a counted shard's last sample, so its end is checked before that is given.
    if (++number == count && cursor->next()) throw miscounted();
    const std::size_t bytes = waiting_bytes(*sample);
    lot.samples.push_back(std::move(*sample));
    lot.bytes += bytes;
    lot.largest = std::max(lot.largest, bytes);
    if (number == count) return;
    if (lot.bytes < most) continue;
    deliver(std::exchange(lot, {}), false);
    most = await_room(stop);
  }
  if (pass_->counted) throw miscounted();
}

/// Returns the size of the next lot.
std::size_t ShardStream::await_room(const std::stop_token& stop) {
  constexpr std::size_t usual_lot = 256U << 10U;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [this] { return bytes_ < room_ || awaited_; });
  throw_if_stopped(stop, pass_->at(turn_).file);
  return std::min(usual_lot, room_ / 2);
}

void ShardStream::deliver(Lot lot, bool is_last, std::exception_ptr failure) {
  const std::scoped_lock lock(mutex_);
  bytes_ += lot.bytes;
  if (!lot.samples.empty()) lots_.push_back(std::move(lot));
  awaited_ = false;
  ended_ = is_last;
  failure_ = std::move(failure);
  changed_.notify_all();
}

void ShardStream::set_room(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (bytes_ >= std::exchange(room_, bytes) && bytes_ < room_) changed_.notify_all();
}

bool ShardStream::has_lot() const {
  const std::scoped_lock lock(mutex_);
  return !lots_.empty() || ended_;
}

std::size_t ShardStream::receive() {
  std::unique_lock lock(mutex_);
  if (lots_.empty() && !ended_) {
    pass_->note_wait_for(turn_);
    awaited_ = true;
    changed_.notify_all();
    changed_.wait(lock, pass_->context->stop, [this] { return !lots_.empty() || ended_; });
  }
  throw_if_stopped(pass_->context->stop, pass_->at(turn_).file);
  if (lots_.empty() && failure_) std::rethrow_exception(failure_);
  if (lots_.empty()) return 0;
  Lot lot = std::move(lots_.front());
  lots_.pop_front();
  bytes_ -= lot.bytes;
  changed_.notify_all();
  lock.unlock();

  std::ranges::move(lot.samples, std::back_inserter(in_hand_));
  drop_before(kept_from_);
  return lot.largest;
}

void ShardStream::drop_before(std::uint64_t number) {
  kept_from_ = std::max(kept_from_, number);
  for (; first_ < kept_from_ && !in_hand_.empty(); ++first_) in_hand_.pop_front();
}

void ShardStream::close() {
  thread_ = {};
  lots_.clear();
}

}  // namespace millstream::detail
