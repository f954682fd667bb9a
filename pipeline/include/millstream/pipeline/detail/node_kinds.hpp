#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millstream/pipeline/detail/identity.hpp"
#include "millstream/pipeline/detail/machine.hpp"
#include "millstream/pipeline/stage_options.hpp"

// What a stage states of itself to join a chain, with its sample types erased. The Node that holds it is in
// node.hpp, which a user's chain need not compile.
namespace millstream::detail {

struct Node;
/// A chain is its last stage.
using Chain = std::shared_ptr<const Node>;

/// What stages of every kind have.
struct NodeHead {
  std::string name;  ///< In errors and profiles.
  std::string version;
  Blocking blocking = Blocking::never;
  bool random = false;
  Makeup makeup;  ///< Of its results.
  /// What a cache files a result under. A map has one only if its results refer to files.
  Key (*key)(const Chunk&, std::size_t index) = nullptr;
};

inline NodeHead head_of(const StageOptions& options) {
  return {options.name, options.version, options.blocking};
}

template <class T>
Key key_at(const Chunk& chunk, std::size_t index) {
  const std::optional<T>& sample = static_cast<const ChunkOf<T>&>(chunk).values[index];
  return sample ? key_of(*sample, chunk.tags[index].id) : Key();
}

/// Times a map's slots one by one.
class Stopwatch;
/// The slot at `next` is about to begin, and the one before it is done.
void lap(Stopwatch& stopwatch, std::size_t next);

/// One application of a map to a chunk.
struct MapCall {
  /// Whether to go on to the slot at `next`, with results of `bytes` so far. The executor sees to the slots
  /// that are left, so a sudden jump in the size of samples cannot swell a chunk.
  bool goes_on(std::size_t next, std::size_t bytes) {
    index.store(next, std::memory_order_relaxed);
    if (stopwatch != nullptr) lap(*stopwatch, next);
    return next < size && bytes <= room_bytes && !stop.stop_requested();
  }

  const Context& context;
  std::size_t size = 0;
  std::size_t room_bytes = 0;
  std::stop_token stop;
  std::atomic<std::size_t> index = 0;  ///< The slot in hand, and in the end the number that were done.
  Stopwatch* stopwatch = nullptr;
};

/// Gives a chunk of new values, to which the executor moves the tags, or the chunk that it was given.
using Apply = std::function<std::shared_ptr<Chunk>(const std::shared_ptr<Chunk>&, MapCall&)>;
/// Starts a coroutine each time that its stream is opened, with a port for each input.
using Start = std::function<Machine(Context&, std::span<Port>)>;

/// A serial stage with no input.
struct SourceNode {
  /// It starts at the first slot of its window. Other sources replay from the beginning.
  bool seeks = false;
  /// An id stands for the same sample in every pass, even if the source draws numbers.
  bool keeps_samples = false;
  Start start;
  /// For an indexable source: starts it in the order that `shuffle()` would give.
  Start start_shuffled;
  std::shared_ptr<const SourceData> data;
};

/// A serial stage over other stages.
struct SequenceNode {
  /// It starts at the first slot of its window. Other sequences replay from the beginning.
  bool seeks = false;
  /// It only moves or drops slots, so an id stands for the same sample in every pass.
  bool keeps_samples = false;
  /// It makes groups, and can leave out the rows of other ranks. The last such stage on each branch does.
  bool divides = false;
  Start start;
};

/// A pure stage, which is called on many threads at once.
struct MapNode {
  /// It changes no byte, so it adds nothing to the chain's identity.
  bool transparent = false;
  /// Its results are records, and it puts no File in them.
  bool names_no_file = false;
  /// Slots to keep ready after this stage, beyond what keeps the threads busy.
  std::size_t read_ahead = 0;
  /// Its results hold a GPU's memory, so they travel singly, and no thread gets more than one ahead.
  bool travels_singly = false;
  /// If set, the stages before this one take their batch memory from here.
  std::shared_ptr<BufferPool> buffers;
  Apply apply;
  bool takes_gil = false;
};

/// One of the two ends of a cache. They run as maps do, and change no byte.
struct CacheNode {
  Apply apply;
  /// The first end calls this once per run, before any sample.
  std::function<std::uint64_t()> prepare;
  /// The second end counts here the bytes that it keeps from run to run.
  std::shared_ptr<const Memory::Count> kept;
};

/// A function, and the object that it is called with. A std::function for each stage would compile slowly.
template <class Function>
struct Bound {
  std::shared_ptr<const void> body;
  Function* call = nullptr;
};
using BoundApply = Bound<std::shared_ptr<Chunk>(const void* body, const std::string& name, Chunk&, MapCall&)>;
using BoundStart = Bound<Machine(const void* body, Context&, std::span<Port>)>;

// Each of these adds the node's name and version to the chain's identity, as one step.
Chain source_chain(NodeHead&& head, SourceNode&& source, BoundStart start);
Chain sequence_chain(NodeHead&& head, SequenceNode&& sequence, std::span<const Chain> inputs,
                     BoundStart start);
Chain map_chain(NodeHead&& head, MapNode&& map, const Chain& input, BoundApply apply);

}  // namespace millstream::detail
