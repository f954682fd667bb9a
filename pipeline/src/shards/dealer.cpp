#include "shards/dealer.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace millstream::detail {

std::uint64_t Dealer::deal(std::uint64_t rounds, const ShardStock& stock, std::vector<Draw>& draws) {
  draws.clear();
  for (Strand& strand : strands_) strand.draw = none;
  std::uint64_t samples = 0;
  while (rounds > 0 && !ended_) {
    const std::uint64_t sure = std::min(rounds, sure_rounds(stock));
    const std::uint64_t step = std::max<std::uint64_t>(sure, 1);
    for (std::size_t i = 0; i < strands_.size(); ++i) {
      ended_ = sure == 0 && !find_sample(i, stock);
      if (ended_) break;
      Strand& strand = strands_[i];
      if (strand.draw == none || draws[strand.draw].turn != strand.turn) {
        strand.draw = draws.size();
        draws.push_back({strand.turn, i});
      }
      draws[strand.draw].count += step;
      shards_[strand.turn].dealt += step;
      samples += step;
    }
    rounds -= step;
  }
  return samples;
}

/// The rounds in which no strand can come to the end of its shard. They are dealt in one step.
std::uint64_t Dealer::sure_rounds(const ShardStock& stock) const {
  std::uint64_t rounds = UINT64_MAX;
  for (const Strand& strand : strands_) {
    if (rounds == 0 || !is_open(strand.turn)) return 0;
    const Pile& shard = shards_[strand.turn];
    rounds = std::min(rounds, stock(strand.turn, shard.dealt) / shard.strands);
  }
  return rounds;
}

bool Dealer::find_sample(std::size_t strand, const ShardStock& stock) {
  std::size_t& turn = strands_[strand].turn;
  while (!is_open(turn) || stock(turn, shards_[turn].dealt) == 0) {
    if (turn != none) shards_[turn].ended = true;
    turn = next_turn_ < shards_.size() ? next_turn_++ : shard_to_share(strand);
    if (turn == none) return false;
    ++shards_[turn].strands;
  }
  return true;
}

/// Two strands belong to the same rank if their numbers differ by a multiple of the ranks. So the best
/// partner has the most low bits in common, and then the least crowded shard.
std::size_t Dealer::shard_to_share(std::size_t strand) const {
  std::size_t best = none;
  std::pair<int, std::int64_t> best_fit(-1, 0);
  for (std::size_t step = 1; step < strands_.size(); ++step) {
    const std::size_t partner = (strand + step) % strands_.size();
    const std::size_t turn = strands_[partner].turn;
    if (!is_open(turn)) continue;
    const std::pair fit(std::countr_zero(strand ^ partner), -std::int64_t{shards_[turn].strands});
    if (fit <= best_fit) continue;
    best = turn;
    best_fit = fit;
  }
  return best;
}

}  // namespace millstream::detail
