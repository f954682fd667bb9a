#pragma once

#include <concepts>
#include <cstddef>
#include <utility>
#include <vector>

#include "millstream/pipeline/sequence.hpp"

namespace millstream {

/// Gives all the samples of the first reader in the vector, then all those of the second, and so on. Each
/// reader is opened only when its turn comes.
template <class T>
Reader<T> chain(const std::vector<Reader<T>>& readers) {
  auto body = [](std::vector<Input<T>> inputs) -> Sequence<T> {
    for (std::size_t branch = 0; branch < inputs.size(); ++branch) {
      while (auto slot = co_await inputs[branch]) {
        slot->tag.id = detail::derived(slot->tag.id, branch);
        co_yield std::move(*slot);
      }
    }
  };
  return detail::add_sequence({.name = "chain"}, {.keeps_samples = true}, body, readers);
}

/// Gives all the samples of `first`, and then those of each other reader in turn. The readers must have one
/// sample type, and each is opened only when its turn comes.
///
///     chain(label_list("real.txt"), label_list("rendered.txt")) | shuffle()
template <class T, class... Other>
Reader<T> chain(const Reader<T>& first, const Reader<Other>&... others) {
  static_assert((std::same_as<T, Other> && ...), "chain: the readers must give samples of one type");
  return chain(std::vector<Reader<T>>{first, others...});
}

}  // namespace millstream
