#pragma once

#include <cstddef>
#include <deque>

#include "executor/meter.hpp"
#include "executor/outbox.hpp"
#include "millstream/pipeline/detail/node.hpp"
#include "millstream/pipeline/open_options.hpp"

namespace millstream::detail {

/// The most calls of a lane's blocking maps at once. That hides 5 ms of latency up to 12,800 samples a
/// second.
inline constexpr std::size_t most_io_threads = 64;

/// A node as part of one run.
struct Stage {
  /// Whether its next call belongs on an I/O thread.
  bool blocks() const {
    return node->blocking == Blocking::always || (node->blocking == Blocking::sometimes && meter.waits());
  }

  const Node* node = nullptr;
  Context context;
  Meter meter;
};

/// A sequence, then the maps that follow it.
using Stages = std::deque<Stage>;

/// How large a lane's next chunk is to be and how much it may have in flight, from what has been measured.
struct Pace {
  Pace(const Stages& stages, const OpenOptions& options);

  /// An empty lane always may, so the limit cannot stall a run.
  bool may_send(const Load& load) const;

  std::size_t slots = 0;
  std::size_t room_bytes = 0;  ///< A stage cuts a chunk short once its results pass this.
  std::size_t slot_bytes = 0;  ///< What one slot is expected to take at its largest.
  Load most;
};

}  // namespace millstream::detail
