#pragma once

#include <cstddef>
#include <limits>
#include <utility>

#include "millstream/pipeline/buffer.hpp"
#include "millstream/pipeline/detail/packed_slots.hpp"

namespace millstream {
namespace detail {

/// `chain` with its source in random order, if that is indexable and only plain maps follow it.
Chain shuffled_at_source(const Chain& chain);

template <class T>
Reader<T> shuffle_in_buffer(Node&& node, const Reader<T>& reader, std::size_t size) {
  auto body = [size](Input<T> input, Random random) -> Sequence<T> {
    Buffer<T> held(input, size);
    const More more(input);
    while (co_await more) {
      const SlotRef<T> slot = port_of(input).template next<T>();
      std::size_t place = held.size();
      if (place + 1 == size) {
        // The new slot is the last of the candidates, and takes the place of the one that is drawn.
        place = random.below(size);
        const SlotRef<T> drawn = place == held.size() ? slot : release(held, place);
        co_yield drawn;
        if (place == held.size()) continue;
      }
      hold(held, place, slot);
    }
    while (!held.empty()) co_yield held.take(random.below(held.size()));
  };
  return add_sequence(std::move(node), body, reader);
}

/// Gives the order of a buffer that never fills, in far less memory.
template <class T>
Reader<T> shuffle_packed(Node&& node, const Reader<T>& reader) {
  auto body = [](Input<T> input, Random random) -> Sequence<T> {
    PackedSlots held(context_of(input));
    const More more(input);
    while (co_await more) held.push(port_of(input).template next<T>());
    while (held.size() > 0) co_yield held.take<T>(random.below(held.size()));
  };
  return add_sequence(std::move(node), body, reader);
}

}  // namespace detail

/// Emits a random one of the next `size` samples, again and again. Shuffle before decoding: paths are
/// smaller than pixels. With no size, every order is equally likely; that holds the whole input, unless it
/// is `range`, `items` or `indexed`, of which only the indices are permuted.
///
///     label_list("gt.txt") | shuffle(1000) | decode_image()
inline auto shuffle(std::size_t size = std::numeric_limits<std::size_t>::max()) {
  detail::require(size > 0, "shuffle: the size must be at least 1");
  return [size]<class T>(const Reader<T>& reader) {
    detail::Node node{.name = "shuffle", .version = detail::version_of(size), .keeps_samples = true};
    if (size == std::numeric_limits<std::size_t>::max()) {
      if (auto chain = detail::shuffled_at_source(node_of(reader))) return Reader<T>(std::move(chain));
      if constexpr (detail::packs_whole<T>) return detail::shuffle_packed(std::move(node), reader);
    }
    return detail::shuffle_in_buffer(std::move(node), reader, size);
  };
}

}  // namespace millstream
