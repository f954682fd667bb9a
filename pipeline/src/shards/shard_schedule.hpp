#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "shards/dealer.hpp"
#include "shards/shard_pass.hpp"

namespace millstream::detail {

/// Some consecutive rounds. Each strand's samples are permuted within them.
struct ShardBlock {
  /// What the block has of one shard.
  struct Part {
    bool is_wanted() const { return first_wanted < end_wanted; }

    std::size_t turn = 0;
    std::uint64_t first_wanted = endless;
    std::uint64_t end_wanted = 0;
  };

  struct Place {
    std::uint64_t number = 0;  ///< Of the sample in its shard.
    std::uint32_t part = 0;
    bool wanted = false;  ///< It is in the rank's share.
  };

  std::vector<Part> parts;    ///< By turn.
  std::vector<Place> places;  ///< Only those in the window.
};

/// The order of a pass's samples, block by block. Place p of the stream belongs to strand p % strands, unless
/// the shuffle has no size. Changing any of this changes every user's batches.
class ShardSchedule {
 public:
  ShardSchedule(const ShardPass& pass, ShardStock stock);

  /// Passes over the blocks before the window. Call it first.
  void seek();
  /// Goes on to the next block. False at the end of the data or the window.
  bool advance();

  const ShardBlock& block() const { return block_; }
  const Dealer& dealer() const { return dealer_; }
  /// The rounds in a block.
  std::uint64_t rounds() const { return rounds_; }

 private:
  void lay_out(std::uint64_t samples, Random random);
  void keep_window();

  const ShardPass* pass_;
  ShardStock stock_;
  Dealer dealer_;
  Reservation reservation_;
  std::uint64_t rounds_;
  /// Those of the second block, which vary so that blocks end at other samples in each pass.
  std::uint64_t second_rounds_;
  std::uint64_t place_ = 0;  // Where the next block starts.
  ShardBlock block_;

  // Kept for their memory.
  std::vector<Dealer::Draw> draws_;
  std::vector<std::size_t> ranks_;
  std::vector<std::uint64_t> filled_;
};

}  // namespace millstream::detail
