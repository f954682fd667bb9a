#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "shards/shard_pass.hpp"

namespace millstream::detail {

/// One shard, whose cursor runs ahead on a thread of its own. Samples cross from there in lots, and are then
/// in hand, where they go by their numbers in the shard. Only one thread at a time may call it.
class ShardStream {
 public:
  /// Opens the shard at sample `first`. It reads no sample until one is awaited or it is given room.
  ShardStream(const ShardPass& pass, std::size_t turn, std::uint64_t first);

  /// How many bytes may wait to be received.
  void set_room(std::size_t bytes);
  bool has_lot() const;
  /// Waits for the next lot, and returns the size of its largest sample, or 0 at the end of the shard.
  std::size_t receive();

  /// The number that follows the last sample received.
  std::uint64_t received() const { return first_ + in_hand_.size(); }
  ShardSample& operator[](std::uint64_t number) { return in_hand_[number - first_]; }
  /// Also drops such samples when they come later.
  void drop_before(std::uint64_t number);

  void stop() { thread_.request_stop(); }
  /// Ends the thread and frees its cursor. The samples in hand stay.
  void close();

 private:
  struct Lot {
    std::vector<ShardSample> samples;
    std::size_t bytes = 0;
    std::size_t largest = 0;
  };

  void read_shard(std::uint64_t number, const std::stop_token& stop, Lot& lot);
  std::size_t await_room(const std::stop_token& stop);
  void deliver(Lot lot, bool is_last, std::exception_ptr failure = nullptr);

  const ShardPass* pass_;
  std::size_t turn_;
  std::deque<ShardSample> in_hand_;
  std::uint64_t first_;  // The number of the first of those.
  std::uint64_t kept_from_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Lot> lots_;
  std::size_t bytes_ = 0;
  std::size_t room_ = 0;
  bool awaited_ = false;
  bool ended_ = false;
  std::exception_ptr failure_;

  std::jthread thread_;
};

}  // namespace millstream::detail
