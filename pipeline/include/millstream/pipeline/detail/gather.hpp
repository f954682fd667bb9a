#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "millstream/pipeline/detail/tags.hpp"
#include "millstream/pipeline/sequence.hpp"

namespace millstream::detail {

template <class T>
using Rows = std::vector<Slot<T>>;

template <class T>
std::vector<const Tag*> tags_of(const Rows<T>& rows) {
  std::vector<const Tag*> tags;
  tags.reserve(rows.size());
  for (const Slot<T>& row : rows) tags.push_back(&row.tag);
  return tags;
}

struct GatherOptions {
  std::size_t size = 1;
  std::size_t bins = 1;
  bool drop_last = false;
  /// Failed slots take no place in a group, and are reported with the next that is complete.
  bool sets_aside = false;
};

/// The groups that are being filled.
template <class T>
class Bins {
 public:
  using Group = Slot<Rows<T>>;

  Bins(const Context& context, const GatherOptions& options)
      : options_(options),
        context_(&context),
        bins_(options.bins),
        reservation_(*context.memory, options.size * options.bins) {}

  /// Tells whether the bin should now be sealed.
  bool add(Slot<T>&& slot, std::size_t bin) {
    if (!context_->share.owns(bins_[bin].size())) {
      slot.value.reset();
      slot.tag.error = of_another_rank();
    }
    bytes_ += bytes_of(slot);
    bins_[bin].push_back(std::move(slot));
    // One group is filled while another is collated into a third copy.
    reservation_.cover(3 * bytes_, ++count_);
    return bins_[bin].size() == options_.size;
  }

  /// Tells whether to report those set aside without waiting for a group, which might never come.
  bool set_aside(Tag tag) {
    if (!context_->share.owns(tag.id)) tag.error = of_another_rank();
    aside_.push_back(std::move(tag));
    return aside_.size() == 1000;
  }

  /// Takes the group out of a bin, or with no bin, only what was set aside.
  Group seal(std::optional<std::size_t> bin) {
    Rows<T> rows;
    if (bin) {
      rows.reserve(bins_[*bin].size());
      rows.swap(bins_[*bin]);
    }
    bytes_ -= bytes_of(rows);
    count_ -= rows.size();
    Group group(group_tag(tags_of(rows), std::exchange(aside_, {}), *context_), std::nullopt);
    if (group.tag.error) return group;
    if (group.tag.notes->skipped.empty() && context_->share.ranks == 1) {
      group.value = std::move(rows);
    } else {
      Rows<T>& sound = group.value.emplace();
      for (Slot<T>& row : rows) {
        if (row.value) sound.push_back(std::move(row));
      }
    }
    return group;
  }

  /// A sample that failed before its stream did comes first.
  void throw_first_error() {
    if (context_->skipping) return;
    const auto check = [](const Tag& tag) {
      if (tag.error && tag.error != of_another_rank()) std::rethrow_exception(tag.error);
    };
    for (const Tag& tag : aside_) check(tag);
    for (const Slot<T>& row : bins_.front()) check(row.tag);
  }

  bool holds(std::size_t bin) const { return !bins_[bin].empty(); }
  bool holds_aside() const { return !aside_.empty(); }

 private:
  GatherOptions options_;
  const Context* context_;
  std::vector<Rows<T>> bins_;
  std::vector<Tag> aside_;
  Reservation reservation_;
  std::size_t bytes_ = 0;
  std::size_t count_ = 0;
};

/// Cuts the stream into groups, each from the slots for which `bin_of(Slot<T>&)` is the same. It only moves
/// handles: the copying is left to a map, which is parallel.
template <class T, class BinOf>
Reader<Rows<T>> gather(const Reader<T>& reader, const GatherOptions& options, const BinOf& bin_of,
                       const std::string& version = {}) {
  const auto body = [options, bin_of](Input<T> input) -> Sequence<Rows<T>> {
    if (!options.sets_aside) {
      Window wanted = context_of(input).window.scaled(options.size);
      wanted.group = options.size;
      wanted.share = context_of(input).share;
      reopen(input, wanted);
    }
    Bins<T> bins(context_of(input), options);
    try {
      while (auto slot = co_await input) {
        const std::size_t bin = bin_of(*slot);
        if (slot->value || !options.sets_aside) {
          if (bins.add(std::move(*slot), bin)) co_yield bins.seal(bin);
        } else if (bins.set_aside(std::move(slot->tag))) {
          co_yield bins.seal(std::nullopt);
        }
      }
    } catch (...) {
      bins.throw_first_error();
      throw;
    }
    for (std::size_t bin = 0; bin < options.bins && !options.drop_last; ++bin) {
      if (bins.holds(bin)) co_yield bins.seal(bin);
    }
    if (bins.holds_aside()) co_yield bins.seal(std::nullopt);
  };
  return add_sequence({.name = "gather",
                       .version = version_of(options.size, options.drop_last, options.sets_aside, version),
                       .seeks = !options.sets_aside,
                       .divides = true},
                      body, reader);
}

}  // namespace millstream::detail
