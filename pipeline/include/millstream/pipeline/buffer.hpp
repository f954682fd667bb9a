#pragma once

#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

#include "millstream/pipeline/sequence.hpp"

namespace millstream {

/// The slots that a sequence holds back, counted against the run's memory limit.
template <class T>
class Buffer {
 public:
  /// If the slots do not fit, `capacity`, the most that will be held, lets the Error name the limit needed.
  explicit Buffer(const Input<T>& input, std::size_t capacity = std::numeric_limits<std::size_t>::max())
      : reservation_(context_of(input).reserve(capacity)) {}

  void push(Slot<T> slot) { hold(*this, slots_.size(), {slot.tag, slot.value}); }

  /// Takes one out, and moves the last into its place.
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

  // For our own stages, which move no slot more often than they must.
  /// A slot to move from, whose place `hold` must then fill.
  friend detail::SlotRef<T> release(Buffer& buffer, std::size_t index) {
    Slot<T>& slot = buffer.slots_[index];
    buffer.bytes_ -= cost_of({slot.tag, slot.value});
    return {slot.tag, slot.value};
  }
  /// Moves `slot` into a place that was released, or to the end.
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
