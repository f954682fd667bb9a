#include "executor/outbox.hpp"

#include <utility>

namespace millstream::detail {
namespace {

std::size_t footprint(const Piece& piece) {
  return piece.chunk->bytes + piece.chunk->tags.size() * slot_overhead;
}

}  // namespace

void Outbox::enter(Parcel& parcel, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  parcel.number = entered_++;
  parcel.slots = parcel.head.chunk->tags.size();
  parcel.bytes = bytes;
  load_.slots += parcel.slots;
  load_.bytes += bytes;
  complete_ = parcel.last;
  if (load_.unfinished++ == 0) idle_.end();
}

bool Outbox::deliver(Parcel parcel) {
  std::size_t bytes = footprint(parcel.head);
  for (const Piece& piece : parcel.rest) bytes += footprint(piece);

  const std::scoped_lock lock(mutex_);
  load_.bytes += bytes - std::exchange(parcel.bytes, bytes);
  if (--load_.unfinished == 0 && !complete_) idle_.begin();
  const std::size_t number = parcel.number;
  finished_.emplace(number, std::move(parcel));
  return load_.unfinished == 0 && complete_;
}

std::optional<Parcel> Outbox::collect() {
  const std::scoped_lock lock(mutex_);
  auto entry = finished_.extract(collected_);
  if (!entry) return std::nullopt;
  Parcel& parcel = entry.mapped();
  if (parcel.rest.empty()) {
    ++collected_;
    load_.slots -= parcel.slots;
    load_.bytes -= parcel.bytes;
  } else if (load_.unfinished++ == 0) {
    idle_.end();
  }
  return std::move(parcel);
}

Load Outbox::load() const {
  const std::scoped_lock lock(mutex_);
  return load_;
}

}  // namespace millstream::detail
