#include "executor/stages.hpp"

#include <algorithm>

namespace millstream::detail {
namespace {

// Passing a chunk through a lane, timing its stages and waking a thread can cost a hundred microseconds in a
// virtual machine, which this much work hides.
constexpr double chunk_seconds = 4e-3;
// These keep a chunk in cache from one fused map to the next.
constexpr std::size_t chunk_bytes = 2U << 20U;
constexpr std::size_t chunk_slots = 8192;
// Enough for the other threads to carry on past one slow chunk.
constexpr std::size_t chunks_per_thread = 4;

}  // namespace

Pace::Pace(const Stages& stages, const OpenOptions& options) : slots(chunk_slots) {
  double seconds_per_slot = 0;
  bool travels_singly = false;
  bool blocks = false;
  bool always_blocks = false;
  for (const Stage& stage : stages) {
    seconds_per_slot += stage.meter.seconds_per_slot;
    slot_bytes = std::max(slot_bytes, stage.meter.bytes_per_slot + slot_overhead);
    slots = std::min<std::size_t>(slots, stage.meter.items);  // No larger than all that has been measured.
    if (&stage == &stages.front()) continue;
    blocks = blocks || stage.blocks();
    always_blocks = always_blocks || stage.node->blocking == Blocking::always;
    if (const auto* map = stage.node->as<MapNode>()) {
      most.slots += map->read_ahead;
      travels_singly = travels_singly || map->travels_singly;
    }
  }

  // Until a sample has been through every stage, its size is unknown, and none may wait in a queue.
  const bool measured = slots > 0;
  most.unfinished = (travels_singly || !measured ? 1 : chunks_per_thread) * options.threads;
  if (measured ? blocks : always_blocks) most.unfinished += most_io_threads;
  most.bytes = stages.front().context.memory->lane_share();
  // Results may be twice what was expected before they are cut.
  const std::size_t bytes = std::min(chunk_bytes, most.bytes / (most.unfinished + 2) / 4);
  room_bytes = 2 * bytes;

  slots = std::min(slots, bytes / slot_bytes);
  if (static_cast<double>(slots) * seconds_per_slot > chunk_seconds)
    slots = static_cast<std::size_t>(chunk_seconds / seconds_per_slot);
  if (options.chunk_size > 0) slots = options.chunk_size;
  if (slots == 0 || travels_singly) slots = 1;
  most.slots += slots * most.unfinished;
}

bool Pace::may_send(const Load& load) const {
  // Each unfinished chunk may yet outgrow its room by a sample, as may this one and the one in the reader's
  // port. A map holds its input and its result at once.
  const std::size_t growth = (load.unfinished + 2) * room_bytes * 3 / 2 + 2 * slots * slot_bytes;
  return load.slots == 0 || (load.unfinished < most.unfinished && load.slots + slots <= most.slots &&
                             std::max(load.bytes, load.unfinished * slot_bytes) + growth <= most.bytes);
}

}  // namespace millstream::detail
