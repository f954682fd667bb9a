#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace millstream::detail {

/// How many samples a shard is known to have from sample `from` on: at least one, unless it ends there. A
/// shard goes by its turn, which is its place in the pass's order of shards.
using ShardStock = std::function<std::uint64_t(std::size_t turn, std::uint64_t from)>;

/// Decides which shards each strand draws from. In a round, every strand draws one sample. A strand whose
/// shard has ended takes the next shard or, once there is none, shares that of another strand. So all strands
/// last to the final round. The outcome does not depend on how early the stock knows where a shard ends.
class Dealer {
 public:
  struct Draw {
    std::size_t turn = 0;
    std::size_t strand = 0;
    std::uint64_t count = 0;
  };

  Dealer(std::size_t shards, std::size_t strands) : shards_(shards), strands_(strands) {}

  /// Deals that many rounds, or what is left, and replaces `draws`. Returns the number of samples.
  std::uint64_t deal(std::uint64_t rounds, const ShardStock& stock, std::vector<Draw>& draws);

  /// How many samples have been drawn from a shard.
  std::uint64_t dealt(std::size_t turn) const { return shards_[turn].dealt; }
  bool has_ended() const { return ended_; }

 private:
  static constexpr std::size_t none = SIZE_MAX;

  struct Pile {
    std::uint64_t dealt = 0;
    std::uint32_t strands = 0;  ///< That draw from it.
    bool ended = false;
  };

  struct Strand {
    std::size_t turn = none;
    std::size_t draw = none;  ///< Its latest among the draws.
  };

  bool is_open(std::size_t turn) const { return turn != none && !shards_[turn].ended; }
  std::uint64_t sure_rounds(const ShardStock& stock) const;
  bool find_sample(std::size_t strand, const ShardStock& stock);
  std::size_t shard_to_share(std::size_t strand) const;

  std::vector<Pile> shards_;
  std::vector<Strand> strands_;
  std::size_t next_turn_ = 0;
  bool ended_ = false;
};

}  // namespace millstream::detail
