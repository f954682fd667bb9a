#include "millstream/pipeline/detail/machine.hpp"

namespace millstream::detail {

void MachineState::begin_chunk(std::shared_ptr<Chunk> empty) {
  chunk = std::move(empty);
  chunk->tags.reserve(room);
}

SuspendIf MachineState::emit(Tag& tag, std::size_t bytes) {
  chunk->tags.push_back(std::move(tag));
  chunk->bytes += bytes;
  return {{}, ++emitted >= room || chunk->bytes > room_bytes || context->stop.stop_requested()};
}

}  // namespace millstream::detail
