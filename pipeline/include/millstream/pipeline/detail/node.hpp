#pragma once

#include <any>
#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millstream/pipeline/detail/machine.hpp"
#include "millstream/pipeline/stage_options.hpp"

namespace millstream::detail {

/// One application of a map to a chunk.
struct MapCall {
  /// Whether to go on to the slot at `next`, with results of `bytes` so far. The executor sees to the slots
  /// that are left, so a sudden jump in the size of samples cannot swell a chunk.
  bool goes_on(std::size_t next, std::size_t bytes) {
    index.store(next, std::memory_order_relaxed);
    return next < size && bytes <= room_bytes && !stop.stop_requested();
  }

  const Context& context;
  std::size_t size = 0;
  std::size_t room_bytes = 0;
  std::stop_token stop;
  std::atomic<std::size_t> index = 0;  ///< The slot in hand, and in the end the number that were done.
};

struct Node;
/// A chain is its last stage.
using Chain = std::shared_ptr<const Node>;

/// One stage of a chain, with its sample types erased. It is a map or a sequence.
struct Node {  // NOLINT(clang-analyzer-optin.performance.Padding): its fields are ordered by meaning.
  using Start = std::function<Machine(Context&, std::span<Port>)>;

  std::string name;
  std::string version;
  Blocking blocking = Blocking::never;
  std::vector<Chain> inputs;
  bool random = false;
  /// It changes no byte, so positions ignore it.
  bool transparent = false;

  /// A map: pure, and called on many threads at once. It gives a chunk of new values, to which the executor
  /// moves the tags, or the chunk that it was given.
  std::function<std::shared_ptr<Chunk>(const std::shared_ptr<Chunk>&, MapCall&)> apply;
  /// If set, it is called once per run, before any sample.
  std::function<std::uint64_t()> prepare;

  /// A sequence: started each time that its stream is opened, with a port for each input.
  Start start;
  /// It starts at the first slot of its window. Other sequences replay from the beginning.
  bool seeks = false;
  /// It makes groups, and can leave out the rows of other ranks. The last such stage on each branch does.
  bool divides = false;
  /// It only moves or drops slots, so an id stands for the same sample in every pass.
  bool keeps_samples = false;
  /// For an indexable source: starts it in the order that `shuffle()` would give.
  Start start_shuffled;
  /// For a source: a hash of what it lists, and the file that it reads, if it has one.
  Fingerprint fingerprint;
  std::string file;
  /// For a source that names files: its probes of their contents.
  std::function<std::string()> probes;

  /// For a sequence, and a map whose results refer to files: what a cache files its results under.
  Key (*key)(const Chunk&, std::size_t index) = nullptr;
  Makeup makeup;

  /// Slots to keep ready after this stage, beyond what keeps the threads busy.
  std::size_t read_ahead = 0;
  /// Its results hold a GPU's memory, so they travel singly, and no thread gets more than one ahead.
  bool travels_singly = false;
  /// If set, the stages before this one take their batch memory from here.
  std::shared_ptr<BufferPool> buffers;
  /// Set for a cache: the bytes that it keeps from run to run.
  std::shared_ptr<const Memory::Count> kept;
  /// For a later stage that knows how to take this one's place.
  std::any offer;
  /// If not empty, a position that was stored when the stage had this version is taken too. Unless the two
  /// versions give the same slots in the same order, the stage must then heed Context::as_formerly.
  std::string former_version;
};

template <class T>
Key key_at(const Chunk& chunk, std::size_t index) {
  const std::optional<T>& sample = static_cast<const ChunkOf<T>&>(chunk).values[index];
  return sample ? key_of(*sample, chunk.tags[index].id) : Key();
}

/// Makes `node` a map that follows `input`, and is applied by `apply(body, node's name, chunk, call)`.
Chain map_chain(Node&& node, const Chain& input, std::shared_ptr<const void> body,
                std::shared_ptr<Chunk> (*apply)(const void*, const std::string&, Chunk&, MapCall&));
/// Makes `node` a sequence that is started by `start(body, context, ports)`.
Chain sequence_chain(Node&& node, std::shared_ptr<const void> body,
                     Machine (*start)(const void*, Context&, std::span<Port>));

void add_input(Node& node, const Chain& input);
/// A node with the name, version and blocking of `options`.
Node node_for(StageOptions options);

/// The last stage of `chain` that is not transparent.
const Node& last_effective(const Chain& chain);
/// Whether this is a map of single samples that a cache could stand in for, and none does.
bool is_cacheable(const Node& node);
/// `chain` with `replacement` in the place of its stage `old`, which only maps may follow.
Chain rebased(const Chain& chain, const Node& old, Chain replacement);

/// `chain`, with that Node::former_version for its last stage.
Chain with_former_version(const Chain& chain, std::string version);
/// Stages that count by their former versions, each as its name and that version.
using FormerStages = std::set<std::pair<std::string, std::string>>;
/// Those with which the chain has this hash, if there are any such.
std::optional<FormerStages> stages_as_hashed(const Node& last, std::uint64_t hash);

/// What a position knows a chain by: its stages' names and versions, and its sources' fingerprints and
/// probes.
std::uint64_t hash_stages(const Node& last, const FormerStages& former = {});
std::uint64_t hash_data(const Node& last, const RunFingerprints& of_run = {});
std::string probe_data(const Node& last);

}  // namespace millstream::detail
