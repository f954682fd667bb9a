#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <vector>

#include "millstream/pipeline/detail/bytes.hpp"

namespace millstream::detail {

/// A sample as a cache keeps it: the object itself in memory, and its packed bytes on disk.
struct Cached {
  std::shared_ptr<const void> data;
  std::size_t bytes = 0;
};

/// Carries what a cache found past the maps that it stands in for.
struct Ticket {
  Key key;
  Cached found;
};

/// Consecutive slots that travel as one message. Tags lie apart from values so that a map can hand
/// them on without touching them.
struct Chunk {
  virtual ~Chunk() = default;

  /// Takes out the slots from `first` on.
  virtual std::shared_ptr<Chunk> split(std::size_t first) = 0;
  /// Destroys one value, so that maps pass its slot by.
  virtual void drop(std::size_t index) = 0;
  virtual std::size_t bytes_at(std::size_t index) const = 0;

  std::vector<Tag> tags;
  std::vector<Ticket> tickets;  ///< One per slot inside a cache, and otherwise none.
  std::size_t bytes = 0;
};

template <class T>
std::vector<T> take_tail(std::vector<T>& items, std::size_t first) {
  if (first >= items.size()) return {};
  std::vector<T> tail(std::move_iterator(items.data() + first),
                      std::move_iterator(items.data() + items.size()));
  items.resize(first);
  return tail;
}

template <class T>
struct ChunkOf final : Chunk {
  std::shared_ptr<Chunk> split(std::size_t first) override {
    auto tail = std::make_shared<ChunkOf>();
    tail->tags = take_tail(tags, first);
    tail->tickets = take_tail(tickets, first);
    tail->values = take_tail(values, first);
    for (std::size_t i = 0; i < tail->values.size(); ++i) tail->bytes += tail->bytes_at(i);
    return tail;
  }
  void drop(std::size_t index) override { values[index].reset(); }
  std::size_t bytes_at(std::size_t index) const override {
    const std::optional<T>& value = values[index];
    return value ? bytes_of(*value) : 0;
  }

  std::vector<std::optional<T>> values;
};

}  // namespace millstream::detail
