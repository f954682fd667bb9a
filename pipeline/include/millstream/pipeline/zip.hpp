#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <utility>

#include "millstream/pipeline/detail/tags.hpp"
#include "millstream/pipeline/sequence.hpp"

namespace millstream {
namespace detail {

/// Throws an Error that names the short input, unless all have ended. The others are null.
void expect_aligned(std::span<const Tag* const> next, std::uint64_t count);

/// The next slot of every input, which must be ready, as one.
template <class... T>
std::optional<Slot<std::tuple<T...>>> join(bool checked, std::uint64_t count,
                                           std::optional<Slot<T>>... slots) {
  const std::array<const Tag*, sizeof...(T)> tags{(slots ? &slots->tag : nullptr)...};
  if (!(slots && ...)) {
    if (checked) expect_aligned(tags, count);
    return std::nullopt;
  }
  Slot<std::tuple<T...>> joined(joined_tag(tags));
  if (!joined.tag.error) joined.value.emplace(std::move(slots->get())...);
  return joined;
}

template <class... T>
Reader<std::tuple<T...>> zipped(bool checked, const Reader<T>&... readers) {
  auto body = [checked](Input<T>... inputs) -> Sequence<std::tuple<T...>> {
    const Context& context = context_of(std::get<0>(std::tie(inputs...)));
    (reopen(inputs, context.window), ...);
    const std::array ports{&port_of(inputs)...};
    for (std::uint64_t count = context.window.first;; ++count) {
      for (Port* port : ports) co_await Ready(*port, context);
      auto slot = join<T...>(checked, count, inputs.await_resume()...);
      if (!slot) break;
      co_yield std::move(*slot);
    }
  };
  return add_sequence({.name = checked ? "zip" : "zip_shortest"}, {.seeks = true}, body, readers...);
}

}  // namespace detail

/// Gives tuples of one sample from each reader. A tuple fails if any of its samples has failed. If the
/// readers differ in length, the last tuple is followed by an Error that names the short reader.
///
/// The readers' random draws are keyed alike, so equal shuffles stay in step, and equal random maps draw the
/// same numbers on each side. To get two different views of a sample, make both in one `map`.
///
///     zip(npy_rows("x.npy"), npy_rows("y.npy")) | map([](auto& pair) { auto& [x, y] = pair; ... })
template <class First, class... Other>
Reader<std::tuple<First, Other...>> zip(const Reader<First>& first, const Reader<Other>&... others) {
  return detail::zipped(true, first, others...);
}

/// Gives tuples of one sample from each reader, and ends without an error when the shortest reader ends. Use
/// `zip` if the readers should be of equal length.
template <class First, class... Other>
Reader<std::tuple<First, Other...>> zip_shortest(const Reader<First>& first, const Reader<Other>&... others) {
  return detail::zipped(false, first, others...);
}

}  // namespace millstream
