#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "millstream/pipeline/sequence.hpp"

namespace millstream {

/// Reads its input `times` over within one pass, or for ever if no count is given. Each round is shuffled and
/// augmented afresh. Repeating an empty input for ever throws an Error, and does not hang.
///
///     words | shuffle(1000) | repeat() | decode_image() | batch(64) | take(10'000)
inline auto repeat(std::optional<std::int64_t> times = std::nullopt) {
  detail::require(times.value_or(0) >= 0, "repeat: the count must not be negative");
  return [times]<class T>(const Reader<T>& reader) {
    auto body = [times](Input<T> input) -> Sequence<T> {
      for (std::int64_t round = 0; round != times; ++round) {
        reopen(input, {.round = detail::derived(context_of(input).window.round, round)});
        bool empty = true;
        while (auto slot = co_await input) {
          empty = false;
          co_yield std::move(*slot);
        }
        if (empty && !times)
          throw Error("there is no sample to repeat",
                      "is the source empty, or does a filter drop all of it?");
      }
    };
    return detail::add_sequence({.name = "repeat", .version = detail::version_of(times.value_or(-1))},
                                {.keeps_samples = true}, body, reader);
  };
}

}  // namespace millstream
