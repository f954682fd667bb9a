#include "executor/lane.hpp"

#include <algorithm>
#include <utility>

namespace millstream::detail {
namespace {

namespace flow = tbb::flow;

// Passing a chunk through a lane and timing its stages costs some microseconds, which this much work hides.
constexpr double chunk_seconds = 1e-3;
// These keep a chunk in cache from one fused map to the next.
constexpr double chunk_bytes = 1 << 20;
constexpr double chunk_slots = 4096;
// Enough for the other threads to carry on past one slow chunk.
constexpr std::size_t chunks_per_thread = 4;

std::exception_ptr blame_stage(const std::exception_ptr& failure, const std::string& stage) {
  try {
    std::rethrow_exception(failure);
  } catch (...) {
    return blame({}, stage);
  }
}

}  // namespace

// An exception that escaped a node would cancel the graph and leave the consumer waiting.
template <class Body>
void Lane::guarded(const Body& body) {
  try {
    body();
  } catch (...) {
    run_.break_down(std::current_exception());
  }
}

Lane::Lane(flow::graph& graph, RunState& run, const Node& last, std::shared_ptr<BufferPool> buffers,
           std::function<void()> on_arrival)
    : run_(run),
      on_arrival_(std::move(on_arrival)),
      pump_node_(graph, flow::serial, [this](flow::continue_msg) { guarded([this] { pump(); }); }),
      // With a limit, the node queues chunks and starts the oldest first. Unlimited, it would spawn
      // them all, and a thread runs its newest task first.
      map_node_(graph, run.options.threads,
                [this](Parcel parcel) {
                  guarded([&] { apply_maps(parcel); });
                  return parcel;
                }),
      order_node_(graph, [](const Parcel& parcel) { return parcel.number; }),
      outbox_node_(graph, flow::serial, [this](const Parcel& parcel) { guarded([&] { deliver(parcel); }); }) {
  flow::make_edge(map_node_, order_node_);
  flow::make_edge(order_node_, outbox_node_);

  // Buffer pools are handed up the chain, and the count of random stages down it.
  for (const Node* node = &last;; node = node->inputs.front().get()) {
    if (node->buffers) buffers = node->buffers;
    read_ahead_ += node->read_ahead;
    frugal_ = frugal_ || node->frugal;
    Stage& stage = stages_.emplace_front();
    stage.node = node;
    stage.context.buffers = buffers;
    if (node->start) break;
  }
  for (const auto& input : stages_.front().node->inputs) {
    inputs_.push_back(std::make_unique<Lane>(graph, run, *input, buffers, [this] { wake(); }));
    random_stages_ = std::max(random_stages_, inputs_.back()->random_stages_);
  }
  for (Stage& stage : stages_) {
    stage.context.seed = run.options.seed;
    stage.context.pass = run.options.pass;
    stage.context.stopped = &run_.stopped;
    stage.context.file_names = run.file_names;
    stage.context.random_stages = random_stages_;
    if (stage.node->random) ++random_stages_;
  }
  ports_.resize(inputs_.size());
  machine_ = std::make_unique<Machine>(stages_.front().node->start(stages_.front().context, ports_));
  machine_->state().context = &stages_.front().context;
}

void Lane::start() {
  for (const auto& input : inputs_) input->start();
  wake();
}

void Lane::wake() {
  if (!woken_.exchange(true)) pump_node_.try_put({});
}

void Lane::pump() {
  // Cleared before looking at credits and inputs: whatever arrives later wakes the pump again.
  woken_ = false;
  starved_.end();
  blocked_.end();
  while (!finished_ && !run_.stopped) {
    const std::size_t room = frugal_ ? 1 : chunk_size();
    const std::size_t credits = room * (frugal_ ? 1 : chunks_per_thread) * run_.options.threads + read_ahead_;
    if (slots_in_flight_ + room > credits) {
      blocked_.begin();
      return;
    }
    const bool fed = advance(room);
    // A starved sequence sends what it has: its input may be long in coming.
    if (machine_->state().emitted > 0 || machine_->done()) send();
    if (!fed) {
      starved_.begin();
      return;
    }
  }
}

/// Runs the sequence until it has emitted `room` slots or ended. False if it ran out of input first.
bool Lane::advance(std::size_t room) {
  Stage& stage = stages_.front();
  MachineState& state = machine_->state();
  const auto has_input = [&] {
    return state.awaited == nullptr || inputs_[state.awaited - ports_.data()]->collect(*state.awaited);
  };
  if (!has_input()) return false;

  const Watch::Entry entry(run_.watch, stage.node->name, [&stage] {
    const std::string* file = stage.context.current_file;
    return file != nullptr ? Origin{*file} : Origin{};
  });
  const Instant start = Instant::now();
  state.room = room;
  bool fed = true;
  while (fed && !machine_->done() && state.emitted < room && !run_.stopped) {
    machine_->resume();
    fed = has_input();
  }
  stage.meter.charge(start);
  return fed;
}

void Lane::send() {
  Stage& stage = stages_.front();
  MachineState& state = machine_->state();
  finished_ = machine_->done();
  Parcel parcel{.number = parcels_sent_++, .slots = state.emitted, .last = finished_};
  parcel.chunk = state.flush();
  if (state.failure) parcel.failure = blame_stage(state.failure, stage.node->name);
  stage.meter.count(*parcel.chunk);
  slots_in_flight_ += parcel.slots;
  if (stages_.size() > 1) {
    map_node_.try_put(parcel);
  } else {
    deliver(parcel);
  }
}

void Lane::apply_maps(Parcel& parcel) {
  Instant start = Instant::now();
  for (auto stage = stages_.begin() + 1; stage != stages_.end() && !run_.stopped; ++stage) {
    if (parcel.slots == 0) break;
    MapCall call{stage->context};
    // Tags pass from chunk to chunk without moving, and nothing changes their origins.
    const Tag* tags = parcel.chunk->tags.data();
    const Watch::Entry entry(run_.watch, stage->node->name,
                             [tags, &call] { return tags[call.index].origin; });
    parcel.chunk = stage->node->apply(*parcel.chunk, call);
    start = stage->meter.charge(start);
    stage->meter.count(*parcel.chunk);
  }
}

void Lane::deliver(const Parcel& parcel) {
  if (run_.stopped) return;  // Its maps may have been cut short.
  {
    const std::scoped_lock lock(outbox_mutex_);
    outbox_.push_back(parcel);
  }
  on_arrival_();
}

bool Lane::collect(Port& port) {
  while (!port.ready()) {
    std::unique_lock lock(outbox_mutex_);
    if (outbox_.empty()) return false;
    Parcel parcel = std::move(outbox_.front());
    outbox_.pop_front();
    lock.unlock();

    port.load(std::move(parcel.chunk));
    if (parcel.last) port.end(parcel.failure);
    slots_in_flight_ -= parcel.slots;
    wake();
  }
  return true;
}

std::size_t Lane::chunk_size() const {
  if (run_.options.chunk_size > 0) return run_.options.chunk_size;
  double slots = chunk_slots;
  double seconds_per_slot = 0;
  for (const Stage& stage : stages_) {
    seconds_per_slot += stage.meter.seconds_per_slot;
    // No chunk is larger than all that has been measured so far.
    slots = std::min(
        {slots, static_cast<double>(stage.meter.items), chunk_bytes / (stage.meter.bytes_per_slot + 1)});
  }
  if (slots * seconds_per_slot > chunk_seconds) slots = chunk_seconds / seconds_per_slot;
  return std::max<std::size_t>(1, static_cast<std::size_t>(slots));
}

void Lane::add_stages_to(Profile& profile) const {
  for (const auto& input : inputs_) input->add_stages_to(profile);
  for (const Stage& stage : stages_) {
    profile.stages.push_back({.name = stage.node->name,
                              .items = stage.meter.items,
                              .bytes = stage.meter.bytes,
                              .cpu_seconds = stage.meter.cpu_seconds,
                              .starved_seconds = starved_.seconds(),
                              .blocked_seconds = blocked_.seconds()});
  }
}

}  // namespace millstream::detail
