#pragma once

#include <cstddef>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "executor/meter.hpp"
#include "millstream/pipeline/detail/chunk.hpp"

namespace millstream::detail {

/// A chunk, and the number of the stage that it needs next.
struct Piece {
  std::shared_ptr<Chunk> chunk;
  std::size_t stage = 1;
};

/// Consecutive slots on their way through a lane.
struct Parcel {
  Piece head;
  /// What maps left undone to keep the head small, the earliest slots last. Each piece becomes the head in
  /// its turn, once the one before has been collected.
  std::vector<Piece> rest;
  std::size_t room_bytes = 0;  ///< For the results of one map.
  bool last = false;
  std::exception_ptr failure;  ///< Of the stream as a whole, after the slots of this last parcel.

  // The outbox's own.
  std::size_t number = 0;
  std::size_t slots = 0;
  std::size_t bytes = 0;
};

/// What a lane has in flight.
struct Load {
  std::size_t slots = 0;
  std::size_t bytes = 0;
  std::size_t unfinished = 0;  ///< Parcels whose maps have yet to run, and whose bytes are a guess.
};

/// Counts a lane's parcels from when they are sent until they are collected, and puts them back in order.
/// Safe on any thread.
class Outbox {
 public:
  /// `idle` runs while more parcels are to come, and none is unfinished.
  explicit Outbox(WaitMeter& idle) : idle_(idle) { idle_.begin(); }

  /// Numbers a new parcel, which is expected to grow to `bytes`.
  void enter(Parcel& parcel, std::size_t bytes);
  /// Takes a parcel whose head is finished, and tells whether no other is unfinished or to come.
  bool deliver(Parcel parcel);
  /// The next parcel, if it is finished. If it has a rest, it stays next, and must be delivered again.
  std::optional<Parcel> collect();

  Load load() const;

 private:
  WaitMeter& idle_;
  mutable std::mutex mutex_;
  Load load_;
  bool complete_ = false;
  std::size_t entered_ = 0;
  std::size_t collected_ = 0;
  std::map<std::size_t, Parcel> finished_;
};

}  // namespace millstream::detail
