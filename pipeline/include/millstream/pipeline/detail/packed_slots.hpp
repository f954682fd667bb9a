#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <vector>

#include "millstream/pipeline/detail/context.hpp"
#include "millstream/pipeline/detail/fields.hpp"

namespace millstream::detail {

/// Slots as bytes, end to end. A line of a list then costs its text and about 30 bytes, where its slot costs
/// 200. No room is given back before the end, so this suits a stage that holds its whole input.
class PackedSlots {
 public:
  explicit PackedSlots(const Context& context);

  /// Throws an Error if the slot does not fit the memory limit.
  template <class T>
  void push(SlotRef<T> slot) {
    begin_record(slot.tag);
    if (slot.value) walk(*slot.value, writer_);
    end_record();
  }

  /// Takes one out, and moves the last into its place.
  template <class T>
  Slot<T> take(std::size_t index) {
    RecordReader reader{records_[index]};
    records_[index] = records_.back();
    records_.pop_back();
    Slot<T> slot(read_tag(reader));
    if (!slot.tag.error) walk(slot.value.emplace(), reader);
    return slot;
  }

  std::size_t size() const { return records_.size(); }

 private:
  // Visitors for `walk`. What has eight bytes is mostly a small number, and is stored without its high zeros.
  struct RecordWriter {
    static constexpr bool fills = false;
    void bytes(const void* from, std::size_t size);

    std::string record;
  };
  struct RecordReader {
    static constexpr bool fills = true;
    void bytes(void* to, std::size_t size);

    const char* next;
  };

  void begin_record(Tag& tag);
  void end_record();
  Tag read_tag(RecordReader& reader);

  Reservation reservation_;
  std::size_t bytes_ = 0;
  RecordWriter writer_;
  std::vector<std::vector<char>> blocks_;
  std::deque<const char*> records_;  // A vector would need its room twice to grow.
  std::deque<Tag> whole_tags_;       // Those with an error or notes.
};

}  // namespace millstream::detail
