#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <utility>

#include "millstream/pipeline/sequence.hpp"

namespace millstream {

/// Keeps the samples for which `keep(sample)` holds. Failed slots always stay. The test runs on one
/// thread, so costly work belongs in a map before it.
///
///     words | filter([](const auto& word) { return word.label.size() <= 20; })
template <class F>
auto filter(F keep) {
  return [keep = std::make_shared<const F>(std::move(keep))]<class T>(const Reader<T>& reader) {
    static_assert(std::predicate<const F&, const T&>,
                  "filter: the function must take the reader's sample as const and return bool");
    auto body = [keep](Input<T> input) -> Sequence<T> {
      while (auto slot = co_await input) {
        try {
          if (slot->value && !std::invoke(*keep, std::as_const(slot->get()))) continue;
        } catch (...) {
          slot->value.reset();
          slot->tag.error = detail::blame(slot->tag.origin, "filter");
        }
        co_yield std::move(*slot);
      }
    };
    return sequence("filter", body, reader);
  };
}

}  // namespace millstream
