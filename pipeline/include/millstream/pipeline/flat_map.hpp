#pragma once

#include <cstdint>
#include <iterator>
#include <utility>

#include "millstream/pipeline/detail/tags.hpp"
#include "millstream/pipeline/map.hpp"
#include "millstream/pipeline/sequence.hpp"

namespace millstream {
namespace detail {

template <class List>
auto flatten(const Reader<List>& lists) {
  static_assert(requires(List& list) { std::begin(list); }, "flat_map: the function must return a container");
  using T = std::iter_value_t<decltype(std::begin(std::declval<List&>()))>;
  auto body = [](Input<List> input) -> Sequence<T> {
    Salvage salvage;
    while (auto slot = co_await input) {
      if (!slot->value) {
        salvage.give_to(slot->tag);
        co_yield Slot<T>(std::move(slot->tag));
        continue;
      }
      salvage.take_from(slot->tag);
      std::uint64_t index = 0;
      for (auto&& child : slot->get()) {
        Slot<T> next(child_tag(slot->tag, index++), std::move(child));
        salvage.give_to(next.tag);
        co_yield std::move(next);
      }
    }
    if (auto tag = salvage.rest()) co_yield Slot<T>(std::move(*tag));
  };
  return add_sequence({.name = "flatten"}, {.keeps_samples = true}, body, lists);
}

}  // namespace detail

/// Replaces each sample by the elements of the container that `function` returns for it, in a stage with the
/// given name, version and blocking. The function runs in parallel, under the rules of `map`.
template <class F>
auto flat_map(StageOptions options, F function) {
  if (options.name.empty()) options.name = "flat_map";
  return [lists = map(std::move(options), std::move(function))]<class T>(const Reader<T>& reader) {
    return detail::flatten(reader | lists);
  };
}

/// Replaces each sample by the elements of the container that `function` returns for it, which may be empty.
/// The function runs in parallel under the rules of `map`, and may take a `Random&` as its second argument.
///
///     text_lines("corpus.txt") | flat_map(split_into_words)
template <class F>
auto flat_map(F function) {
  return flat_map(StageOptions(), std::move(function));
}

}  // namespace millstream
