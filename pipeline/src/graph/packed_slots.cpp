#include "millstream/pipeline/detail/packed_slots.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "millstream/pipeline/detail/bytes.hpp"

namespace millstream::detail {
namespace {

/// Small, since even a short list takes one out of the memory limit.
constexpr std::size_t packed_block_size = 1U << 14U;

/// The file is stored as an address. A tag without notes points at a name that the run keeps.
template <class Visitor>
void walk_plain_tag(Tag& tag, Visitor& visitor) {
  const char* file = tag.origin.file.data();
  std::size_t length = tag.origin.file.size();
  visitor.bytes(static_cast<void*>(&file), sizeof file);
  auto numbers = std::tie(length, tag.origin.line, tag.id, tag.round);
  walk(numbers, visitor);
  tag.origin.file = {file, length};
}

}  // namespace

// Seven bits go into each byte, lowest first, and the eighth tells that more follow.
void PackedSlots::RecordWriter::bytes(const void* from, std::size_t size) {
  std::uint64_t number = 0;
  if (size != sizeof number) {
    record.append(static_cast<const char*>(from), size);
    return;
  }
  std::memcpy(&number, from, size);
  for (; number >= 0x80; number >>= 7U) record += static_cast<char>(number | 0x80U);
  record += static_cast<char>(number);
}

void PackedSlots::RecordReader::bytes(void* to, std::size_t size) {
  std::uint64_t number = 0;
  if (size != sizeof number) {
    std::memcpy(to, std::exchange(next, next + size), size);
    return;
  }
  for (std::uint64_t shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
    byte = static_cast<unsigned char>(*next++);
    number |= (byte & 0x7FU) << shift;
  }
  std::memcpy(to, &number, size);
}

PackedSlots::PackedSlots(const Context& context) : reservation_(context.reserve(SIZE_MAX)) {}

// A record starts with the number of its whole tag, from 1, or else with 0 and the tag's numbers.
void PackedSlots::begin_record(Tag& tag) {
  writer_.record.clear();
  std::size_t whole = tag.error || tag.notes ? whole_tags_.size() + 1 : 0;
  walk(whole, writer_);
  if (whole == 0) return walk_plain_tag(tag, writer_);
  bytes_ += sizeof tag + bytes_behind(tag);
  whole_tags_.push_back(std::move(tag));
}

void PackedSlots::end_record() {
  const std::string& record = writer_.record;
  if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() < record.size()) {
    blocks_.emplace_back().reserve(std::max(packed_block_size, record.size()));
    bytes_ += blocks_.back().capacity();
  }
  std::vector<char>& block = blocks_.back();
  records_.push_back(&*block.insert(block.end(), record.begin(), record.end()));
  bytes_ += sizeof(const char*) + 1;  // With its share of the deque's own bookkeeping.
  reservation_.cover(bytes_, size());
}

Tag PackedSlots::read_tag(RecordReader& reader) {
  std::size_t whole = 0;
  walk(whole, reader);
  if (whole > 0) return std::move(whole_tags_[whole - 1]);
  Tag tag;
  walk_plain_tag(tag, reader);
  return tag;
}

}  // namespace millstream::detail
