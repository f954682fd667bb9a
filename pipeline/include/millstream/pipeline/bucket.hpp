#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "millstream/pipeline/batching.hpp"

namespace millstream {

/// The options of `bucket`.
struct BucketOptions {
  /// The greatest length in each bucket, in strictly rising order. One more bucket takes all longer samples.
  std::vector<std::size_t> bounds;
  /// Leaves out the short batches that the buckets hold at the end.
  bool drop_last = false;
};

/// Collates samples of similar length into Batches of `size`, which saves padding. The samples may be of any
/// Batchable type, and `length(sample)` chooses each sample's bucket. A batch is delivered as soon as its
/// bucket is full. A failed sample has no length, so it takes no place in any bucket.
///
///     sentences | bucket(32, &Sentence::length, {.bounds = {8, 16, 32}}) | pad("words")
template <class Length>
auto bucket(std::size_t size, Length length, BucketOptions options) {
  detail::require(size > 0 && size <= INT32_MAX, "bucket: the size must be from 1 to 2^31 - 1");
  detail::require(std::ranges::adjacent_find(options.bounds, std::greater_equal()) == options.bounds.end(),
                  "bucket: the bounds must rise");
  return [size, options = std::move(options),
          length = std::make_shared<const Length>(std::move(length))]<class T>(const Reader<T>& reader) {
    static_assert(Batchable<T>, "bucket: the sample's type needs a function columns(const T&, Columns&)");
    static_assert(std::is_invocable_r_v<std::size_t, const Length&, const T&>,
                  "bucket: the function must take the reader's sample as const and return its length");
    const auto bin_of = [length, bounds = options.bounds](detail::SlotRef<T> slot) -> std::size_t {
      try {
        if (!slot.value) return 0;
        return std::ranges::lower_bound(
                   bounds, static_cast<std::size_t>(std::invoke(*length, std::as_const(*slot.value)))) -
               bounds.begin();
      } catch (...) {
        slot.value.reset();
        slot.tag.error = detail::blame(slot.tag.origin, "bucket");
        return 0;
      }
    };
    std::string version;
    for (const std::size_t bound : options.bounds) version += std::to_string(bound) + ',';
    return detail::collated(
        detail::gather(reader, {size, options.bounds.size() + 1, options.drop_last, true}, bin_of, version));
  };
}

}  // namespace millstream
