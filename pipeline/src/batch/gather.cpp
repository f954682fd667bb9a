#include "millstream/pipeline/detail/gather.hpp"

namespace millstream::detail {

Bins::Bins(const Ready& input, const GatherOptions& options)
    : options_(options),
      context_(&context_of(input)),
      bins_(options.bins),
      reservation_(context_->reserve(options.size * options.bins)) {
  if (options.sets_aside) return;
  Window wanted = context_->window.scaled(options.size);
  wanted.group = options.size;
  wanted.share = context_->share;
  reopen(input, wanted);
}

Bins::~Bins() = default;

bool Bins::add(std::size_t bin, Tag& tag, std::size_t bytes) {
  RowTags& rows = bins_[bin];
  if (context_->share.ranks > 1 && !context_->share.owns(rows.tags.size())) tag.error = of_another_rank();
  const bool sound = !tag.error;
  bytes = slot_overhead + (sound ? bytes : 0);
  rows.tags.push_back(std::move(tag));
  rows.slot_bytes += bytes;
  bytes_ += bytes;
  // One group is filled while another is collated into a third copy.
  reservation_.cover(3 * bytes_, ++count_);
  return sound;
}

bool Bins::set_aside(Tag& tag) {
  if (!context_->share.owns(tag.id)) tag.error = of_another_rank();
  aside_.push_back(std::move(tag));
  return aside_.size() == 1000;
}

Tag Bins::seal(std::optional<std::size_t> bin, RowTags& rows) {
  if (bin) {
    rows.tags.reserve(bins_[*bin].tags.size());
    std::swap(rows, bins_[*bin]);
  }
  bytes_ -= rows.slot_bytes;
  count_ -= rows.tags.size();
  Tag group = group_tag(rows.tags, std::exchange(aside_, {}), *context_);
  if (!group.notes->skipped.empty() || context_->share.ranks > 1)
    rows.slot_bytes -=
        slot_overhead * std::erase_if(rows.tags, [](const Tag& tag) { return tag.error != nullptr; });
  return group;
}

void Bins::throw_first_error() const {
  if (context_->skipping) return;
  for (const std::vector<Tag>* tags : {&aside_, &bins_.front().tags}) {
    for (const Tag& tag : *tags) {
      if (tag.error && tag.error != of_another_rank()) std::rethrow_exception(tag.error);
    }
  }
}

}  // namespace millstream::detail
