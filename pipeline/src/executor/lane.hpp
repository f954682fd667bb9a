#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "executor/scheduler.hpp"
#include "executor/stages.hpp"
#include "executor/watch.hpp"
#include "millstream/pipeline/detail/ledger.hpp"
#include "millstream/pipeline/profile.hpp"
#include "profile/copy_meter.hpp"
#include "profile/stopwatch.hpp"

namespace millstream::detail {

/// What the lanes of one run share.
struct RunState {
  OpenOptions options;  ///< With the true number of threads.
  Ledger* ledger;
  /// Ends the run when the executor itself fails, as it may for lack of memory.
  std::function<void(std::exception_ptr)> break_down;
  std::function<void(std::string)> warn;
  Memory memory{options.memory};
  std::shared_ptr<FileNames> file_names = make_file_names();
  std::shared_ptr<Timeline> timeline = std::make_shared<Timeline>(options.timeline);
  std::shared_ptr<CopyMeter> copies = std::make_shared<CopyMeter>(timeline);
  Watch watch;
  SlowSamples slowest;
};

/// One sequence and the maps that follow it, as two queues of the scheduler:
///
///     pump (serial) -> fused maps (parallel) -> outbox
///
/// The pump runs the sequence while it has input and credit. A slot takes a credit when it is emitted
/// and gives it back when it is collected from the outbox, which bounds every queue in between. No task
/// ever waits: a pump that cannot go on returns, and is woken by whoever brings what it lacks. A stage
/// that blocks runs on an I/O thread.
///
/// A lane owns the lanes that feed its sequence, so the last lane of a chain is the whole graph.
class Lane {
 public:
  /// What a lane tells its reader, on any thread.
  struct Signals {
    std::function<void()> arrival;  ///< The outbox has gained a chunk.
    /// The lane is running out of work, having no credit left or no more to make.
    std::function<void()> halt = [] {};
  };

  /// Builds the lane that ends at `last`. `share` is the whole if a later stage divides.
  Lane(Scheduler& scheduler, RunState& run, const Node& last, std::shared_ptr<BufferPool> buffers,
       Share share, Signals signals);

  /// Starts the stream afresh.
  void open(Window window);
  /// Loads chunks from the outbox until `port` is ready, and tells whether it is.
  bool collect(Port& port);
  /// Stops the stream, and those that feed it. Safe on any thread.
  void close();
  void add_stages_to(Profile& profile) const;

 private:
  /// One reading of the stream. Parcels of an earlier one may still be about, and go to its own outbox.
  struct Opening {
    Opening(Window window, WaitMeter& idle) : window(window), outbox(idle) {}

    Window window;
    std::stop_source stop;
    Outbox outbox;
  };

  struct Job {
    std::shared_ptr<Opening> opening;
    Parcel parcel;
  };

  template <class Body>
  void guarded(const Body& body);
  std::shared_ptr<Opening> opening() const;
  void wake();
  void pump_while_woken();
  void pump();
  Instant charge(Stage& stage, Instant start, bool on_io_thread, std::size_t calls = 0);
  void restart(std::shared_ptr<Opening> opening);
  void finish();
  bool advance(const Pace& pace);
  void send(const Pace& pace);
  void forward(Job job);
  void apply_maps(Job job, bool on_io_thread);

  RunState& run_;
  Signals signals_;
  Stages stages_;
  std::vector<std::unique_ptr<Lane>> inputs_;
  std::uint64_t random_stages_ = 0;  // From the source up to the end of this lane.

  mutable std::mutex mutex_;
  std::shared_ptr<Opening> opening_;

  // Only the pump touches these.
  std::shared_ptr<Opening> pumped_;
  std::vector<Port> ports_;
  std::unique_ptr<Machine> machine_;
  std::uint64_t next_ = 0;  // The place in the stream of the next slot.

  std::atomic<std::size_t> wakes_ = 0;  // That the pump has yet to answer.
  WaitMeter starved_;
  WaitMeter blocked_;
  WaitMeter maps_idle_;
  WaitMeter maps_blocked_;
  std::atomic<std::size_t> most_in_flight_ = 0;
  std::atomic<std::uint64_t> length_ = 0;  // Of the stream, once it has come to its own end.

  Scheduler::Queue pump_queue_;
  Scheduler::Queue map_queue_;
  Scheduler::Queue blocking_map_queue_;
};

}  // namespace millstream::detail
