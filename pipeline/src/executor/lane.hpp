#pragma once

#include <tbb/flow_graph.h>

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "executor/meter.hpp"
#include "executor/watch.hpp"
#include "millstream/pipeline/detail/node.hpp"
#include "millstream/pipeline/open_options.hpp"
#include "millstream/pipeline/profile.hpp"

namespace millstream::detail {

/// What the lanes of one run share.
struct RunState {
  OpenOptions options;  ///< With the true number of threads.
  /// Ends the run when the executor itself fails, as it may for lack of memory.
  std::function<void(std::exception_ptr)> break_down;
  std::shared_ptr<FileNames> file_names = make_file_names();
  std::atomic<bool> stopped = false;
  Watch watch;
};

/// A chunk on its way through a lane.
struct Parcel {
  std::size_t number = 0;
  std::size_t slots = 0;
  std::shared_ptr<Chunk> chunk;
  bool last = false;
  std::exception_ptr failure;  // Of the stream as a whole, after the slots of this last parcel.
};

/// One sequence and the maps that follow it, as four nodes of the flow graph:
///
///     pump (serial) -> fused maps (parallel) -> sequencer -> outbox
///
/// The pump runs the sequence while it has input and credit. A slot takes a credit when it is emitted
/// and gives it back when it is collected from the outbox, which bounds every queue in between. No node
/// ever waits: a pump that cannot go on returns, and is woken by whoever brings what it lacks.
///
/// A lane owns the lanes that feed its sequence, so the last lane of a chain is the whole graph.
class Lane {
 public:
  /// Builds the lane that ends at `last`. `on_arrival` is called whenever the outbox gains a chunk.
  Lane(tbb::flow::graph& graph, RunState& run, const Node& last, std::shared_ptr<BufferPool> buffers,
       std::function<void()> on_arrival);

  /// Sets this lane and its inputs going.
  void start();
  /// Loads chunks from the outbox until `port` is ready, and tells whether it is.
  bool collect(Port& port);
  void add_stages_to(Profile& profile) const;

 private:
  struct Stage {
    const Node* node = nullptr;
    Context context;
    Meter meter;
  };

  template <class Body>
  void guarded(const Body& body);
  void wake();
  void pump();
  bool advance(std::size_t room);
  void send();
  void apply_maps(Parcel& parcel);
  void deliver(const Parcel& parcel);
  std::size_t chunk_size() const;

  RunState& run_;
  std::function<void()> on_arrival_;
  std::deque<Stage> stages_;  // The sequence, then the maps.
  std::vector<std::unique_ptr<Lane>> inputs_;
  std::uint64_t random_stages_ = 0;  // From the source up to the end of this lane.
  std::size_t read_ahead_ = 0;
  bool frugal_ = false;

  // Only the pump touches these.
  std::vector<Port> ports_;
  std::unique_ptr<Machine> machine_;
  std::size_t parcels_sent_ = 0;
  bool finished_ = false;

  std::atomic<bool> woken_ = false;
  std::atomic<std::size_t> slots_in_flight_ = 0;
  WaitMeter starved_;
  WaitMeter blocked_;
  std::mutex outbox_mutex_;
  std::deque<Parcel> outbox_;

  tbb::flow::function_node<tbb::flow::continue_msg> pump_node_;
  tbb::flow::function_node<Parcel, Parcel> map_node_;
  tbb::flow::sequencer_node<Parcel> order_node_;
  tbb::flow::function_node<Parcel> outbox_node_;
};

}  // namespace millstream::detail
