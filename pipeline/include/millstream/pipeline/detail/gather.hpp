#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "millstream/pipeline/detail/tags.hpp"
#include "millstream/pipeline/sequence.hpp"

namespace millstream::detail {

struct RowTags {
  std::size_t bytes() const { return slot_bytes; }

  std::vector<Tag> tags;
  std::size_t slot_bytes = 0;  ///< Of the samples too.
};

/// A cache tells groups apart by their id and their length.
inline auto fields(RowTags& rows) { return std::tie(rows.tags); }

/// The sound slots of a group.
template <class T>
struct Rows : RowTags {
  std::vector<T> samples;
};

struct GatherOptions {
  std::size_t size = 1;
  std::size_t bins = 1;
  bool drop_last = false;
  /// Failed slots take no place in a group, and are reported with the next that is complete.
  bool sets_aside = false;
};

/// The tags of the groups that are being filled.
class Bins {
 public:
  /// Opens `input` at the window that the groups need.
  Bins(const Ready& input, const GatherOptions& options);
  Bins(const Bins&) = delete;
  Bins& operator=(const Bins&) = delete;
  ~Bins();

  /// Takes the tag of a slot whose sample has `bytes`, and tells whether the group is to have that sample.
  bool add(std::size_t bin, Tag& tag, std::size_t bytes);
  bool is_full(std::size_t bin) const { return bins_[bin].tags.size() == options_.size; }
  /// Tells whether to report those set aside without waiting for a group, which might never come.
  bool set_aside(Tag& tag);

  /// Moves the sound rows of a bin to `rows`, and gives the group's tag. With no bin, that only reports what
  /// was set aside.
  Tag seal(std::optional<std::size_t> bin, RowTags& rows);

  /// A sample that failed before its stream did comes first.
  void throw_first_error() const;

  bool holds(std::size_t bin) const { return !bins_[bin].tags.empty(); }
  bool holds_aside() const { return !aside_.empty(); }

 private:
  GatherOptions options_;
  const Context* context_;
  std::vector<RowTags> bins_;
  std::vector<Tag> aside_;
  Reservation reservation_;
  std::size_t bytes_ = 0;
  std::size_t count_ = 0;
};

template <class T>
Slot<Rows<T>> sealed(Bins& bins, std::optional<std::size_t> bin, FixedVector<std::vector<T>>& samples) {
  Rows<T> rows;
  Slot<Rows<T>> group(bins.seal(bin, rows));
  if (bin) {
    rows.samples.reserve(samples[*bin].size());
    rows.samples.swap(samples[*bin]);
  }
  if (!group.tag.error) group.value.emplace(std::move(rows));
  return group;
}

/// Tells whether that completes the bin's group.
template <class T>
bool add_to_bin(Bins& bins, std::size_t bin, SlotRef<T> slot, std::vector<T>& samples) {
  if (bins.add(bin, slot.tag, slot.value ? bytes_of(*slot.value) : 0) && slot.value)
    samples.push_back(std::move(*slot.value));
  return bins.is_full(bin);
}

/// Cuts the stream into groups, each from the slots for which `bin_of(SlotRef<T>)` is the same. It only moves
/// handles: the copying is left to a map, which is parallel.
template <class T, class BinOf>
Reader<Rows<T>> gather(const Reader<T>& reader, const GatherOptions& options, const BinOf& bin_of,
                       const std::string& version = {}) {
  const auto body = [options, bin_of](Input<T> input) -> Sequence<Rows<T>> {
    Bins bins(input, options);
    FixedVector<std::vector<T>> samples(options.bins);
    while (samples.size() < options.bins) samples.emplace_back();
    const More more(input);
    try {
      while (co_await more) {
        const SlotRef<T> slot = port_of(input).template next<T>();
        const std::size_t bin = bin_of(slot);
        if (slot.value || !options.sets_aside) {
          if (add_to_bin(bins, bin, slot, samples[bin])) co_yield sealed(bins, bin, samples);
        } else if (bins.set_aside(slot.tag)) {
          co_yield sealed(bins, std::nullopt, samples);
        }
      }
    } catch (...) {
      bins.throw_first_error();
      throw;
    }
    for (std::size_t bin = 0; bin < options.bins && !options.drop_last; ++bin) {
      if (bins.holds(bin)) co_yield sealed(bins, bin, samples);
    }
    if (bins.holds_aside()) co_yield sealed(bins, std::nullopt, samples);
  };
  return add_sequence({"gather", version_of(options.size, options.drop_last, options.sets_aside, version)},
                      {.seeks = !options.sets_aside, .divides = true}, body, reader);
}

}  // namespace millstream::detail
