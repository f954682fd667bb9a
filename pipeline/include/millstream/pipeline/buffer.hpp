#pragma once

#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

#include "millstream/pipeline/sequence.hpp"

namespace millstream {

/// A container for the slots that a `sequence` stage holds back. Unlike a `std::vector`, it counts its slots
/// against the run's memory limit. Make it inside the stage's coroutine.
template <class T>
class Buffer {
 public:
  /// Makes an empty buffer for the stage that reads `input`. `capacity` is the greatest number of slots that
  /// the stage will hold. It is not enforced, and only lets an error say how high the memory limit must be.
  explicit Buffer(const Input<T>& input, std::size_t capacity = std::numeric_limits<std::size_t>::max())
      : reservation_(context_of(input).reserve(capacity)) {}

  /// Adds a slot at the end. Throws an Error if the memory limit has no room for it.
  void push(Slot<T> slot) { hold(*this, slots_.size(), {slot.tag, slot.value}); }

  /// Removes and returns the slot at `index`, and moves the last slot into its place.
  Slot<T> take(std::size_t index) {
    Slot<T> slot(release(*this, index));
    if (index + 1 < slots_.size()) slots_[index] = std::move(slots_.back());
    slots_.pop_back();
    return slot;
  }

  auto begin() const { return slots_.begin(); }
  auto end() const { return slots_.end(); }
  std::size_t size() const { return slots_.size(); }
  bool empty() const { return slots_.empty(); }

  /// Internal: gives the slot at `index` to move from. `hold` must then fill its place.
  friend detail::SlotRef<T> release(Buffer& buffer, std::size_t index) {
    Slot<T>& slot = buffer.slots_[index];
    buffer.bytes_ -= cost_of({slot.tag, slot.value});
    return {slot.tag, slot.value};
  }
  /// Internal: moves `slot` into a place that `release` has emptied, or to the end.
  friend void hold(Buffer& buffer, std::size_t index, detail::SlotRef<T> slot) {
    buffer.bytes_ += cost_of(slot);
    if (index == buffer.size()) {
      buffer.slots_.emplace_back(slot);
    } else {
      buffer.slots_[index].tag = std::move(slot.tag);
      buffer.slots_[index].value = std::move(slot.value);
    }
    buffer.reservation_.cover(buffer.bytes_, buffer.size());
  }

 private:
  /// The slot itself counts twice, because a vector that grows holds its old room and its new at once.
  static std::size_t cost_of(detail::SlotRef<T> slot) {
    constexpr std::size_t allocator_waste = 48;
    return 2 * sizeof(Slot<T>) + allocator_waste + detail::bytes_behind(slot.tag) +
           (slot.value ? detail::bytes_of(*slot.value) : 0);
  }

  detail::Reservation reservation_;
  std::vector<Slot<T>> slots_;
  std::size_t bytes_ = 0;
};

}  // namespace millstream
