#pragma once

#include <cstdint>
#include <utility>

#include "millstream/pipeline/sequence.hpp"

// The stages that choose samples by their place. A failed sample takes a place like any other.
namespace millstream {
namespace detail {

/// Passes on the window `select(window)` of its input.
template <class Select>
auto slice(const char* name, std::uint64_t count, Select select) {
  return [=]<class T>(const Reader<T>& reader) {
    auto body = [select](Input<T> input) -> Sequence<T> {
      reopen(input, select(context_of(input).window));
      while (auto slot = co_await input) co_yield std::move(*slot);
    };
    return add_sequence({.name = name, .version = version_of(count)}, {.seeks = true, .keeps_samples = true},
                        body, reader);
  };
}

}  // namespace detail

/// Gives only the first `count` samples, among which failed samples count. The maps just before it do not run
/// on any later sample.
inline auto take(std::int64_t count) {
  detail::require(count >= 0, "take: the count must not be negative");
  return detail::slice("take", count, [count](detail::Window window) { return window.up_to(count); });
}

/// Leaves out the first `count` samples, among which failed samples count. The maps just before it do not run
/// on the samples that are left out.
inline auto skip(std::int64_t count) {
  detail::require(count >= 0, "skip: the count must not be negative");
  return detail::slice("skip", count, [count](detail::Window window) { return window.scaled(1, count); });
}

/// Gives every `count`th sample, starting with the sample at `index`, which is from 0 to `count - 1`. Put it
/// before costly maps, since earlier maps also run on the samples that it drops. To give ranks equal numbers
/// of batches, use OpenOptions::share instead.
///
///     files | shuffle() | shard(rank, ranks) | decode_image()
inline auto shard(std::int64_t index, std::int64_t count) {
  detail::require(0 <= index && index < count, "shard: the index must be from 0 to count - 1");
  return [index, count]<class T>(const Reader<T>& reader) {
    auto body = [index, count](Input<T> input) -> Sequence<T> {
      reopen(input, context_of(input).window.scaled(count, index));
      std::int64_t place = 0;  // GCC 15 cannot compile a co_await in the condition of a `for`.
      while (auto slot = co_await input) {
        if (place++ % count == 0) co_yield std::move(*slot);
      }
    };
    return detail::add_sequence({.name = "shard", .version = detail::version_of(index, count)},
                                {.seeks = true, .keeps_samples = true}, body, reader);
  };
}

}  // namespace millstream
