#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "millstream/pipeline/detail/shards.hpp"

namespace millstream::detail {

/// One pass over sharded data. It lasts for as long as its feed does.
struct ShardPass {
  const Shard& at(std::size_t turn) const { return (*shards)[order[turn]]; }
  /// The stock of shards whose counts are known.
  std::uint64_t left_in(std::size_t turn, std::uint64_t from) const {
    return at(turn).samples.value_or(from) - from;
  }
  /// The shuffle has no size, so one block has all samples, and they leave their strands.
  bool shuffles_whole() const { return shuffle == SIZE_MAX; }
  /// Lets a warning of a stall name the file.
  void note_wait_for(std::size_t turn) const { context->begin_file(at(turn).file); }

  const ShardFormat* format = nullptr;
  std::shared_ptr<const std::vector<Shard>> shards;
  bool counted = false;            ///< Every shard has its count.
  std::vector<std::size_t> order;  ///< The shard of each turn.
  std::size_t strands = 1;
  std::uint64_t shuffle = 1;  ///< The samples in a block. With 1, nothing is permuted.
  std::uint64_t key = 0;      ///< Of the random draws.
  Context* context = nullptr;
};

/// What a sample counts for while it waits to be given.
inline std::size_t waiting_bytes(const ShardSample& sample) { return sample.record.bytes() + slot_overhead; }

/// Gives the places of the source's window in order, and fetches the samples of those that are wanted. It
/// takes the share of a lane in the run's memory.
class ShardFeed {
 public:
  struct Place {
    std::size_t turn = 0;
    std::uint64_t number = 0;           ///< In its shard.
    std::optional<ShardSample> sample;  ///< Unless it is another rank's.
  };

  explicit ShardFeed(Memory& memory) : memory_(&memory) { memory.add_lane(); }
  ShardFeed(const ShardFeed&) = delete;
  ShardFeed& operator=(const ShardFeed&) = delete;
  virtual ~ShardFeed() { memory_->remove_lane(); }

  /// False if `next` is likely to wait.
  virtual bool is_ready() const = 0;
  virtual std::optional<Place> next() = 0;
  /// After the last place: the count of each turn's shard, if this pass has had to find them out.
  virtual std::vector<std::uint64_t> counts_found() const { return {}; }

 protected:
  std::size_t memory_share() const { return memory_->lane_share(); }

 private:
  Memory* memory_;
};

/// Reads shards in order, through cursors. If their counts are known, it opens only those that it needs.
std::unique_ptr<ShardFeed> streaming_feed(const ShardPass& pass);
/// For shards that can seek. It reads only the samples that it needs.
std::unique_ptr<ShardFeed> seeking_feed(const ShardPass& pass);

}  // namespace millstream::detail
