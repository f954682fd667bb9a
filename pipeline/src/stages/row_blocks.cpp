#include "millstream/pipeline/detail/row_blocks.hpp"

#include <utility>
#include <vector>

#include "batch/sound_group.hpp"
#include "cache/plain_for_cache.hpp"
#include "millstream/pipeline/detail/batch_offer.hpp"
#include "millstream/pipeline/detail/row_rewrites.hpp"
#include "millstream/pipeline/detail/tags.hpp"
#include "millstream/pipeline/map.hpp"
#include "row_grouper.hpp"
#include "shards/sharded_source.hpp"

namespace millstream::detail {
namespace {

/// Also makes `tag` that of a group of the rows' slots.
Batch collate_group(const RowSource& source, const RowGroup& group, Tag& tag, const Context& context) {
  BatchRows rows(group.rows, tag, group.share, context, group.stop);
  return source.collate(rows);
}

Sequence<RowGroup> row_groups(Input<RowBlock> blocks, const RowOffer* offer, std::size_t size,
                              bool drop_last) {
  const Context& context = context_of(blocks);
  RowGrouper grouper(*offer, size, context);
  Tag tag{.id = context.window.first, .round = context.window.round};
  const auto full_group = [&] {
    return Slot<RowGroup>({tag.id++, tag.round, tag.origin}, grouper.take_group());
  };
  try {
    while (auto block = co_await blocks) {
      tag.origin.file = block->tag.origin.file;
      grouper.add(std::move(block->get()));
      while (grouper.fill()) co_yield full_group();
    }
  } catch (...) {
    // A row that failed before its stream did comes first.
    if (!context.skipping && !grouper.group().rows.empty())
      collate_group(offer->source, grouper.group(), tag, context);
    throw;
  }
  grouper.end();
  while (grouper.fill()) co_yield full_group();
  if (!drop_last && !grouper.group().rows.empty()) co_yield full_group();
}

}  // namespace

void BatchRows::seal() {
  // A tag for each row would cost as much as a short row does, so they are made only if they differ.
  if (share_.ranks == 1 && failures_.empty()) {
    *group_ = sound_group_tag(origins_, group_->round);
    return;
  }
  std::vector<Tag> tags;
  tags.reserve(origins_.size());
  for (const Origin& origin : origins_)
    tags.push_back(
        {origin.line - 1, group_->round, origin, share_.owns(tags.size()) ? nullptr : of_another_rank()});
  for (const auto& [place, error] : failures_) tags[place].error = error;
  *group_ = group_tag(tags, {}, {.skipping = context_->skipping, .share = share_});
  if (group_->error) std::rethrow_exception(group_->error);
  origins_.clear();
  for (const Tag& tag : tags) {
    if (!tag.error) origins_.push_back(tag.origin);
  }
}

Batch BatchRows::batch_of(std::vector<Column> columns) {
  if (origins_.empty()) return {{}, {}};  // A rank's share may be.
  return {std::move(columns), std::move(origins_), context_->file_names};
}

Chain row_batches(const Chain& plain, const RowOffer& rows, std::size_t size, bool drop_last) {
  const auto offer = std::make_shared<const RowOffer>(rows.source, rows.shuffle);
  const auto add_groups = [&](const char* name, const auto& body) {
    return add_sequence({.name = name}, {.seeks = true, .divides = true}, body,
                        offer->source.blocks(offer->shuffle > 1));
  };
  const auto in_order = [=](Input<RowBlock> blocks) {
    return row_groups(blocks, offer.get(), size, drop_last);
  };
  // Taking a Random makes it count among the random stages, as the shuffle that it stands for does.
  const auto shuffled = [in_order](Input<RowBlock> blocks, Random) { return in_order(blocks); };
  const Chain batches =
      node_of(add_map(offer->shuffle ? add_groups("shuffle", shuffled) : add_groups("gather", in_order),
                      {.name = "batch", .version = version_of(), .blocking = offer->source.blocking},
                      [offer](const RowGroup& group, auto& tag, const Context& context) -> Batch {
                        return collate_group(offer->source, group, tag, context);
                      }));
  return with_identity(with_offer(batches, std::make_shared<PlainForCache>(plain)), identity_of(plain));
}

Chain shuffled_as_offered(const Chain& shuffled, const Chain& input, std::size_t size) {
  if (Chain in_strands = shuffled_in_strands(input, size)) return in_strands;
  const auto* rows = offered<RowOffer>(input);
  // The order of the input is of no account to a whole shuffle, and a shuffle of 1 must keep it.
  if (rows == nullptr) return size > 1 && size < SIZE_MAX ? with_shards_in_random_order(shuffled) : shuffled;
  if (rows->shuffle) return shuffled;
  return with_offer(shuffled, std::make_shared<RowOffer>(rows->source, size));
}

Chain batched_as_rows(const Chain& batches, const Chain& input, std::size_t size, bool drop_last) {
  if (const auto* own = offered<BatchOffer>(input); own != nullptr && own->batches) {
    const Chain faster = own->batches(input, size, drop_last);
    return with_identity(with_offer(faster, std::make_shared<PlainForCache>(batches)), identity_of(batches));
  }
  const auto* rows = offered<RowOffer>(input);
  return rows != nullptr ? row_batches(batches, *rows, size, drop_last) : batches;
}

}  // namespace millstream::detail
