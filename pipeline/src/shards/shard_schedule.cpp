#include "shards/shard_schedule.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace millstream::detail {

std::vector<std::size_t> shard_order(std::size_t count, bool shuffled, Random& random) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t left = count; shuffled && left > 1; --left)
    std::swap(order[random.below(left)], order[left - 1]);
  return order;
}

ShardSchedule::ShardSchedule(const ShardPass& pass, ShardStock stock)
    : pass_(&pass),
      stock_(std::move(stock)),
      dealer_(pass.order.size(), pass.strands),
      reservation_(pass.context->reserve(pass.shuffle)),
      rounds_(std::min((pass.shuffle - 1) / pass.strands + 1, std::uint64_t{1} << 48U)),
      second_rounds_(1 + Random({pass.key}).below(rounds_)),
      ranks_(pass.strands) {
  std::iota(ranks_.begin(), ranks_.end(), 0);
}

void ShardSchedule::seek() {
  const std::uint64_t round = pass_->context->window.first / pass_->strands;
  const std::uint64_t third = rounds_ + second_rounds_;
  std::uint64_t start = round < rounds_ ? 0 : rounds_;
  if (round >= third) start = round - (round - third) % rounds_;
  place_ = dealer_.deal(start, stock_, draws_);
}

bool ShardSchedule::advance() {
  if (place_ >= pass_->context->window.end) return false;
  const std::uint64_t round = place_ / pass_->strands;
  const std::uint64_t samples = dealer_.deal(round == rounds_ ? second_rounds_ : rounds_, stock_, draws_);
  if (samples == 0) return false;
  reservation_.cover(samples * sizeof(ShardBlock::Place), samples);
  lay_out(samples, Random({pass_->key, round}));
  keep_window();
  place_ += samples;
  return true;
}

/// Strands that share a shard get a run of its samples each, which one request can fetch.
void ShardSchedule::lay_out(std::uint64_t samples, Random random) {
  const std::size_t strands = pass_->strands;
  if (pass_->shuffle > 1) ranks_ = shard_order(strands, true, random);
  std::ranges::sort(draws_, {}, [&](const Dealer::Draw& draw) {
    return std::pair(draw.turn, strands - ranks_[draw.strand]);
  });

  block_.parts.clear();
  block_.places.resize(samples);
  filled_.assign(strands, 0);
  std::uint64_t number = 0;  // It counts down from the last sample that was dealt.
  for (const Dealer::Draw& draw : draws_) {
    if (block_.parts.empty() || block_.parts.back().turn != draw.turn) {
      block_.parts.push_back({draw.turn});
      number = dealer_.dealt(draw.turn);
    }
    const auto part = static_cast<std::uint32_t>(block_.parts.size() - 1);
    for (std::uint64_t i = 0; i < draw.count; ++i)
      block_.places[filled_[draw.strand]++ * strands + draw.strand] = {--number, part};
  }

  const auto permute = [&](std::size_t first, std::size_t step, std::uint64_t count) {
    for (; count > 1; --count) {
      std::swap(block_.places[first + random.below(count) * step], block_.places[first + (count - 1) * step]);
    }
  };
  if (pass_->shuffles_whole()) {
    permute(0, 1, samples);
  } else {
    for (std::size_t strand = 0; strand < strands; ++strand) permute(strand, strands, filled_[strand]);
  }
}

void ShardSchedule::keep_window() {
  const Window& window = pass_->context->window;
  std::vector<ShardBlock::Place>& places = block_.places;
  places.resize(std::min<std::uint64_t>(places.size(), window.end - place_));
  std::uint64_t index = std::max(place_, window.first);
  const auto before = static_cast<std::ptrdiff_t>(std::min<std::uint64_t>(places.size(), index - place_));
  places.erase(places.begin(), places.begin() + before);

  for (ShardBlock::Place& place : places) {
    place.wanted = window.share.ranks == 1 || window.share.owns(index++ % window.group);
    if (!place.wanted) continue;
    ShardBlock::Part& part = block_.parts[place.part];
    part.first_wanted = std::min(part.first_wanted, place.number);
    part.end_wanted = std::max(part.end_wanted, place.number + 1);
  }
}

}  // namespace millstream::detail
