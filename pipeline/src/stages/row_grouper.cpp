#include "row_grouper.hpp"

#include <algorithm>
#include <utility>

#include "stages/take_out.hpp"

namespace millstream::detail {

RowGrouper::RowGrouper(const RowOffer& offer, std::size_t batch_size, const Context& context)
    : source_(&offer.source),
      capacity_(offer.shuffle.value_or(1)),
      batch_size_(batch_size),
      random_(context.random()),
      to_skip_(context.window.scaled(batch_size).first),
      for_shuffle_(context.reserve(std::min(capacity_, source_->count.value_or(endless)))),
      for_group_(context.reserve(batch_size)),
      group_{.share = context.share, .stop = context.stop} {
  const std::uint64_t most_held = std::min(capacity_ - 1, source_->count.value_or(0));
  for_shuffle_.cover(std::min(most_held, endless / 64) * sizeof(Place), most_held);
  held_.reserve(most_held);
}

void RowGrouper::add(RowBlock block) {
  // A small shuffle would otherwise be copied for every block.
  const std::size_t spare_rows = (256U << 10U) / std::max(group_.row_bytes, sizeof(Row));
  if (held_.empty() || (source_->copy != nullptr && rows_in_blocks_ > 2 * held_.size() + spare_rows))
    compact();
  rows_in_blocks_ += block.count;
  rows_seen_ += block.count;
  bytes_seen_ += block.content_bytes;
  // In order, rows can be passed over without a draw.
  next_ = capacity_ == 1 ? std::min<std::uint64_t>(to_skip_, block.count) : 0;
  to_skip_ -= next_;
  blocks_->push_back(std::move(block));
}

bool RowGrouper::fill() {
  if (blocks_->empty()) return false;
  const auto last = static_cast<std::uint32_t>(blocks_->size() - 1);
  const std::uint32_t count = blocks_->back().count;
  while (next_ < count && held_.size() + 1 < capacity_) held_.push_back({last, next_++});
  while (next_ < count && group_.rows.size() < batch_size_) {
    for (const std::size_t drawn : draw_ahead(count - next_, capacity_, 0)) {
      const Place arrived{last, next_++};
      gather(drawn < held_.size() ? std::exchange(held_[drawn], arrived) : arrived);
    }
  }
  while (ended_ && !held_.empty() && group_.rows.size() < batch_size_ && !group_.stop.stop_requested()) {
    for (const std::size_t drawn : draw_ahead(held_.size(), held_.size(), 1)) gather(take_out(held_, drawn));
  }
  cover();
  return group_.rows.size() == batch_size_;
}

RowGroup RowGrouper::take_group() {
  group_.blocks.push_back(blocks_);
  RowGroup next{.row_bytes = group_.row_bytes, .share = group_.share, .stop = group_.stop};
  next.rows.reserve(group_.rows.size());
  return std::exchange(group_, std::move(next));
}

/// The next draws that the group can use, and at most `most`. The first is from `candidates`, of which each
/// leaves `step` fewer. Their places are fetched together, since another core's cache may have them.
std::span<const std::size_t> RowGrouper::draw_ahead(std::size_t most, std::size_t candidates,
                                                    std::size_t step) {
  const std::size_t wanted =
      batch_size_ - group_.rows.size() + std::min<std::uint64_t>(to_skip_, draws_.size());
  const auto draws = std::span(draws_).first(std::min({most, wanted, draws_.size()}));
  if (held_.empty()) return draws;  // In order, there is nothing to draw from.
  for (std::size_t& drawn : draws) {
    drawn = random_.below(std::exchange(candidates, candidates - step));
    __builtin_prefetch(held_.data() + drawn, 1);
  }
  return draws;
}

Row RowGrouper::row_at(Place place) const {
  const RowBlock& block = (*blocks_)[place.block];
  return {block.contents.get(), block.first + place.row};
}

void RowGrouper::gather(Place place) {
  if (to_skip_ > 0) {
    --to_skip_;
  } else {
    group_.rows.push_back(row_at(place));
  }
}

/// One row that is still held would keep its whole block. So the held rows move to new blocks whenever they
/// are under half of those that are kept, which costs about one copy for each row of the stream.
void RowGrouper::compact() {
  constexpr std::uint32_t block_rows = 4096;
  auto copies = std::make_shared<std::vector<RowBlock>>();
  std::vector<Row> rows;
  for (Place& place : held_) {
    rows.push_back(row_at(place));
    place = {static_cast<std::uint32_t>(copies->size()), static_cast<std::uint32_t>(rows.size() - 1)};
    if (rows.size() < block_rows && &place != &held_.back()) continue;
    copies->push_back(source_->copy(rows));
    rows.clear();
  }
  if (!group_.rows.empty()) group_.blocks.push_back(blocks_);
  blocks_ = std::move(copies);
  rows_in_blocks_ = held_.size();
}

void RowGrouper::cover() {
  const std::size_t contents = bytes_seen_ / std::max<std::uint64_t>(rows_seen_, 1);
  // Compacting holds twice the rows, and their copies. A shuffle of the whole input never comes to that.
  const std::size_t copies = capacity_ == endless ? 1 : 3;
  const std::size_t kept =
      source_->copy != nullptr || held_.empty() ? held_.size() * copies : rows_in_blocks_;
  for_shuffle_.cover(held_.capacity() * sizeof(Place) + kept * contents, held_.size());
  group_.row_bytes = sizeof(Row) + contents;
  // One group is filled while another is collated into a third copy.
  for_group_.cover(3 * group_.rows.size() * (group_.row_bytes + sizeof(Tag) + source_->row_bytes),
                   group_.rows.size());
}

}  // namespace millstream::detail
