#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <utility>

#include "millstream/pipeline/detail/tags.hpp"
#include "millstream/pipeline/sequence.hpp"

namespace millstream {

/// Keeps the samples for which `keep(sample)` is true, in a stage with the given name, version and blocking.
/// Failed samples pass through untested, and an exception from `keep` becomes that sample's error. The test
/// runs on one thread, so do costly work in a `map` before the filter.
template <class F>
auto filter(StageOptions options, F keep) {
  if (options.name.empty()) options.name = "filter";
  return [options, keep = std::make_shared<const F>(std::move(keep))]<class T>(const Reader<T>& reader) {
    static_assert(std::predicate<const F&, const T&>,
                  "filter: the function must take the reader's sample as const and return bool");
    auto body = [keep, name = options.name](Input<T> input) -> Sequence<T> {
      detail::Salvage salvage;
      while (auto slot = co_await input) {
        try {
          if (slot->value && !std::invoke(*keep, std::as_const(slot->get()))) {
            salvage.take_from(slot->tag);
            continue;
          }
        } catch (...) {
          slot->value.reset();
          slot->tag.error = detail::blame(slot->tag.origin, name);
        }
        salvage.give_to(slot->tag);
        co_yield std::move(*slot);
      }
      if (auto tag = salvage.rest()) co_yield Slot<T>(std::move(*tag));
    };
    return detail::add_sequence(detail::head_of(options), {.keeps_samples = true}, body, reader);
  };
}

/// Keeps the samples for which `keep(sample)` is true. Failed samples pass through untested, and an exception
/// from `keep` becomes that sample's error. The test runs on one thread, so do costly work in a `map` before
/// the filter.
///
///     words | filter([](const auto& word) { return word.label.size() <= 20; })
template <class F>
auto filter(F keep) {
  return filter(StageOptions(), std::move(keep));
}

}  // namespace millstream
