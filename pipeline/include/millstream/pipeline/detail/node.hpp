#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "millstream/pipeline/detail/chunk.hpp"
#include "millstream/pipeline/detail/context.hpp"
#include "millstream/pipeline/detail/machine.hpp"

namespace millstream::detail {

/// One application of a map to a chunk.
struct MapCall {
  const Context& context;
  std::atomic<std::size_t> index = 0;  ///< The slot in hand, for stall reports.
};

/// One stage of a chain, with its sample types erased. It is a map or a sequence.
struct Node {
  std::string name;
  std::vector<std::shared_ptr<const Node>> inputs;
  bool random = false;

  /// A map: pure, and called on many threads at once. It takes the tags and values out of the chunk.
  std::function<std::shared_ptr<Chunk>(Chunk&, MapCall&)> apply;
  /// A sequence: started once per run, with a port for each input.
  std::function<Machine(Context&, std::span<Port>)> start;

  /// Slots to keep ready after this stage, beyond what keeps the threads busy.
  std::size_t read_ahead = 0;
  /// Its results hold scarce memory, so they travel singly, and no thread gets more than one ahead.
  bool frugal = false;
  /// If set, the stages before this one take their batch memory from here.
  std::shared_ptr<BufferPool> buffers;
};

}  // namespace millstream::detail
