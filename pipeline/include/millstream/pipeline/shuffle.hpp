#pragma once

#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

#include "millstream/pipeline/sequence.hpp"

namespace millstream {

/// Emits a random one of the next `size` samples, again and again. With no size it holds the whole
/// input, and every order is equally likely. Shuffle before decoding: paths are smaller than pixels.
///
///     label_list("gt.txt") | shuffle(1000) | decode_image()
inline auto shuffle(std::size_t size = std::numeric_limits<std::size_t>::max()) {
  detail::require(size > 0, "shuffle: the size must be at least 1");
  return [size]<class T>(const Reader<T>& reader) {
    auto body = [size](Input<T> input, Random random) -> Sequence<T> {
      std::vector<Slot<T>> held;
      const auto draw = [&] {
        const std::size_t chosen = random.below(held.size());
        Slot<T> slot = std::move(held[chosen]);
        if (chosen + 1 < held.size()) held[chosen] = std::move(held.back());
        held.pop_back();
        return slot;
      };
      while (auto slot = co_await input) {
        held.push_back(std::move(*slot));
        if (held.size() == size) co_yield draw();
      }
      while (!held.empty()) co_yield draw();
    };
    return sequence("shuffle", body, reader);
  };
}

}  // namespace millstream
