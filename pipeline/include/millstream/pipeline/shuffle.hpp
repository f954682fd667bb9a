#pragma once

#include <cstddef>
#include <limits>
#include <utility>

#include "millstream/pipeline/buffer.hpp"
#include "millstream/pipeline/detail/packed_slots.hpp"
#include "millstream/pipeline/detail/row_rewrites.hpp"

namespace millstream {
namespace detail {

/// `chain` with its source in random order, if that is indexable and only plain maps follow it.
Chain shuffled_at_source(const Chain& chain, const NodeHead& shuffle);

template <class T>
Reader<T> shuffle_in_buffer(NodeHead&& head, const Reader<T>& reader, std::size_t size) {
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
  return add_sequence(std::move(head), {.keeps_samples = true}, body, reader);
}

/// Gives the order of a buffer that never fills, in far less memory.
template <class T>
Reader<T> shuffle_packed(NodeHead&& head, const Reader<T>& reader) {
  auto body = [](Input<T> input, Random random) -> Sequence<T> {
    PackedSlots held(context_of(input));
    const More more(input);
    while (co_await more) held.push(port_of(input).template next<T>());
    while (held.size() > 0) co_yield held.take<T>(random.below(held.size()));
  };
  return add_sequence(std::move(head), {.keeps_samples = true}, body, reader);
}

template <class T>
Reader<T> shuffle_slots(const Reader<T>& reader, std::size_t size) {
  NodeHead head{.name = "shuffle", .version = version_of(size)};
  if (size == std::numeric_limits<std::size_t>::max()) {
    if (auto chain = shuffled_at_source(node_of(reader), head)) return Reader<T>(std::move(chain));
    if constexpr (packs_whole<T>) return shuffle_packed(std::move(head), reader);
  }
  return shuffle_in_buffer(std::move(head), reader, size);
}

}  // namespace detail

/// Shuffles samples of any type, in an order that follows from the seed and the pass. Shuffle before
/// decoding, because paths take less memory than pixels.
///
/// With a `size`, each sample is drawn from a sliding buffer of that many samples. After a source of shards,
/// the order of the shards is shuffled too.
///
/// With no size, every order is equally likely, and the whole input is held in memory. Lines, files and
/// labelled files are then packed, at about 30 bytes more than their text. Of `range`, `items`, `indexed` or
/// a large `npy_rows` only the indices are held, and of `token_windows` nothing.
///
///     label_list("gt.txt") | shuffle(1000) | decode_image()
inline auto shuffle(std::size_t size = std::numeric_limits<std::size_t>::max()) {
  detail::require(size > 0, "shuffle: the size must be at least 1");
  return [size]<class T>(const Reader<T>& reader) {
    return Reader<T>(
        detail::shuffled_as_offered(node_of(detail::shuffle_slots(reader, size)), node_of(reader), size));
  };
}

}  // namespace millstream
