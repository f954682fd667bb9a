#include "executor/lane.hpp"

#include <algorithm>
#include <utility>

#include "millstream/pipeline/detail/tags.hpp"
#include "profile/describe.hpp"
#include "storage/run_scope.hpp"

namespace millstream::detail {
namespace {

std::exception_ptr blame_stage(const std::exception_ptr& failure, const std::string& stage) {
  try {
    std::rethrow_exception(failure);
  } catch (...) {
    return blame({}, stage);
  }
}

/// Spares the maps the slots of other ranks. The chunk starts at place `first` in the stream.
void keep_share(Chunk& chunk, std::uint64_t first, const Window& window) {
  if (window.share.ranks == 1) return;
  for (std::size_t i = 0; i < chunk.tags.size(); ++i) {
    if (window.share.owns((first + i) % window.group)) continue;
    chunk.drop(i);
    chunk.tags[i].error = of_another_rank();
  }
}

void begin_cache(const CacheNode& end, Context& context, Memory& memory) {
  if (end.prepare) context.prepared = end.prepare();
  if (end.kept) memory.add_cache(end.kept);
}

/// Takes the parcel's head through one map.
void apply_map(Stage& stage, Parcel& parcel, const std::stop_token& stop, RunState& run) {
  const std::shared_ptr<Chunk> input = parcel.head.chunk;
  std::shared_ptr<Chunk>& output = parcel.head.chunk;
  MapCall call{stage.context, input->tags.size(), parcel.room_bytes, stop};
  std::optional<Stopwatch> stopwatch;
  if (run.options.timeline) call.stopwatch = &stopwatch.emplace(run.slowest, stage.node->name, input->tags);
  {
    const Watch::Entry entry(run.watch, stage.node->name,
                             [&] { return input->tags[std::min(+call.index, call.size - 1)].origin; });
    output = (*stage.node->apply())(input, call);
  }
  if (call.index < call.size) parcel.rest.push_back({input->split(call.index), parcel.head.stage});
  if (output != input) {
    output->tags = std::move(input->tags);
    output->tickets = std::move(input->tickets);
  }
  ++parcel.head.stage;
}

}  // namespace

// An exception that escaped a task would cancel the graph and leave the consumer waiting.
template <class Body>
void Lane::guarded(const Body& body) {
  try {
    body();
  } catch (...) {
    run_.break_down(std::current_exception());
  }
}

Lane::Lane(Scheduler& scheduler, RunState& run, const Node& last, std::shared_ptr<BufferPool> buffers,
           Share share, Signals signals)
    : run_(run),
      signals_(std::move(signals)),
      // Later lanes are built first, so their maps go first, while their input is still in the cache.
      map_queue_(scheduler.add_parallel_queue()),
      blocking_map_queue_(scheduler.add_io_queue(most_io_threads)) {
  // Buffer pools are handed up the chain, and the count of random stages down it.
  for (const Node* node = &last;; node = node->inputs.front().get()) {
    Stage& stage = stages_.emplace_front();
    if (const auto* map = node->as<MapNode>(); map != nullptr && map->buffers) buffers = map->buffers;
    if (const auto* cache = node->as<CacheNode>()) begin_cache(*cache, stage.context, run.memory);
    stage.node = node;
    stage.context.buffers = buffers;
    if (node->start() != nullptr) break;
  }
  const Node& sequence = *stages_.front().node;
  pump_queue_ =
      sequence.blocking == Blocking::never ? scheduler.add_serial_queue() : scheduler.add_io_queue(1);
  if (const auto* source = sequence.as<SourceNode>()) {
    stages_.front().context.describe_listing = [&run, source](Fingerprint fingerprint) {
      run.ledger->describe_listing(*source->data, std::move(fingerprint));
    };
  }
  if (sequence.divides()) std::swap(share, stages_.front().context.share);
  require(share.ranks == 1 || !sequence.inputs.empty(),
          "open: ranks divide batches, so the chain needs batch, bucket or group; `shard` divides single "
          "samples");
  for (const auto& input : sequence.inputs) {
    inputs_.push_back(
        std::make_unique<Lane>(scheduler, run, *input, buffers, share, Signals{[this] { wake(); }}));
    random_stages_ = std::max(random_stages_, inputs_.back()->random_stages_);
  }
  for (Stage& stage : stages_) {
    Context& context = stage.context;
    context.seed = run.options.seed;
    context.pass = run.options.pass;
    context.random_stages = random_stages_;
    context.skipping = run.options.on_error == OnError::skip;
    context.as_in_0_1 = run.ledger->resumes_0_1();
    context.memory = &run.memory;
    context.file_names = run.file_names;
    context.copies = run.copies;
    context.warn = run.warn;
    if (stage.node->random) ++random_stages_;
  }
  run.memory.add_lane();
}

std::shared_ptr<Lane::Opening> Lane::opening() const {
  const std::scoped_lock lock(mutex_);
  return opening_;
}

void Lane::open(Window window) {
  close();
  {
    const std::scoped_lock lock(mutex_);
    opening_ = std::make_shared<Opening>(window, maps_idle_);
  }
  wake();
}

void Lane::close() {
  const auto current = opening();
  if (!current || !current->stop.request_stop()) return;
  for (const auto& input : inputs_) input->close();
  wake();  // To let go of the sequence, and any file or process that it holds.
}

void Lane::wake() {
  if (wakes_++ == 0) pump_queue_([this] { pump_while_woken(); });
}

/// A wake is counted off only after a pump that began later, so none is lost and no two pumps overlap.
void Lane::pump_while_woken() {
  for (std::size_t answered = wakes_; answered > 0; answered = wakes_ -= answered)
    guarded([this] { pump(); });
}

void Lane::pump() {
  starved_.end();
  blocked_.end();
  maps_blocked_.end();
  if (auto current = opening(); current != pumped_) restart(std::move(current));
  while (machine_) {
    if (pumped_->stop.stop_requested()) return finish();
    const Pace pace(stages_, run_.options);
    const Load load = pumped_->outbox.load();
    raise_to(most_in_flight_, load.bytes);
    if (!pace.may_send(load)) {
      if (load.unfinished == 0) maps_blocked_.begin();
      if (std::cmp_less_equal(load.unfinished, run_.options.threads)) signals_.halt();
      return blocked_.begin();
    }
    const bool fed = advance(pace);
    send(pace);  // Also when starved: its input may be long in coming.
    if (!fed && machine_) return starved_.begin();
  }
}

Instant Lane::charge(Stage& stage, Instant start, bool on_io_thread, std::size_t calls) {
  const Instant end = stage.meter.charge(start, calls);
  run_.timeline->add(stage.node->name, on_io_thread ? "I/O" : "worker", start.wall, end.wall);
  return end;
}

void Lane::restart(std::shared_ptr<Opening> opening) {
  finish();
  pumped_ = std::move(opening);
  Stage& stage = stages_.front();
  stage.context.window = pumped_->window;
  stage.context.stop = pumped_->stop.get_token();
  next_ = stage.node->seeks() ? pumped_->window.first : 0;
  ports_.assign(inputs_.size(), Port({.round = pumped_->window.round}));
  machine_ = std::make_unique<Machine>((*stage.node->start())(stage.context, ports_));
  machine_->state().context = &stage.context;
}

void Lane::finish() {
  machine_.reset();
  ports_.clear();
  for (const auto& input : inputs_) input->close();
}

/// Runs the sequence until it has a chunk to send or has ended. False if it ran out of input first.
bool Lane::advance(const Pace& pace) {
  Stage& stage = stages_.front();
  MachineState& state = machine_->state();
  const Window& window = pumped_->window;
  const auto has_input = [&] {
    if (state.awaited == nullptr) return true;
    Lane& input = *inputs_[state.awaited - ports_.data()];
    if (const auto wanted = state.awaited->take_window()) input.open(*wanted);
    return input.collect(*state.awaited);
  };
  if (next_ >= window.end) return true;
  if (!has_input()) return false;

  const Watch::Entry entry(run_.watch, stage.node->name, [&stage] {
    const std::string* file = stage.context.current_file;
    return file != nullptr ? Origin{*file} : Origin{};
  });
  const RunScope scope(stage.context.stop, run_.memory);
  const Instant start = Instant::now();
  // A chunk lies wholly before the window, or wholly in it. No map has measured the former.
  const bool before = next_ < window.first;
  state.room = std::min<std::uint64_t>(before ? 1024 : pace.slots,
                                       (before ? std::min(window.first, window.end) : window.end) - next_);
  state.room_bytes = pace.room_bytes;
  bool fed = true;
  do {
    machine_->resume();
    fed = has_input();
  } while (fed && state.awaited != nullptr && !stage.context.stop.stop_requested());
  charge(stage, start, stage.node->blocking != Blocking::never);
  return fed;
}

void Lane::send(const Pace& pace) {
  Stage& stage = stages_.front();
  MachineState& state = machine_->state();
  const bool wanted = next_ >= pumped_->window.first;
  next_ += state.emitted;
  Parcel parcel{.room_bytes = pace.room_bytes, .last = machine_->done() || next_ >= pumped_->window.end};
  if (state.emitted == 0 && !parcel.last) return;
  if (parcel.last && next_ < pumped_->window.end && !stage.context.stop.stop_requested()) length_ = next_;

  parcel.head.chunk = state.flush();
  stage.meter.count(*parcel.head.chunk);
  if (!wanted) parcel.head.chunk = state.flush();
  if (state.failure) parcel.failure = blame_stage(state.failure, stage.node->name);
  if (parcel.last) finish();
  if (!wanted && !parcel.last) return;

  Chunk& chunk = *parcel.head.chunk;
  keep_share(chunk, next_ - chunk.tags.size(), pumped_->window);
  pumped_->outbox.enter(parcel, std::max(chunk.bytes, chunk.tags.size() * pace.slot_bytes));
  forward({pumped_, std::move(parcel)});
}

/// Passes a parcel to wherever its next stage runs.
void Lane::forward(Job job) {
  if (job.opening->stop.stop_requested()) return;  // Its stages may have been cut short.
  const Piece& head = job.parcel.head;
  if (head.stage == stages_.size() || head.chunk->tags.empty()) {
    const bool ends = job.opening->outbox.deliver(std::move(job.parcel));
    signals_.arrival();
    if (ends) signals_.halt();
    return;
  }
  const bool blocks = stages_[head.stage].blocks();
  (blocks ? blocking_map_queue_ : map_queue_)([this, blocks, job = std::move(job)]() mutable {
    guarded([&] { apply_maps(std::move(job), blocks); });
  });
}

void Lane::apply_maps(Job job, bool on_io_thread) {
  const std::stop_token stop = job.opening->stop.get_token();
  const RunScope scope(stop, run_.memory);
  const std::size_t& next = job.parcel.head.stage;
  Instant start = Instant::now();
  do {
    if (stop.stop_requested()) return;
    Stage& stage = stages_[next];
    raise_to(stage.meter.most_running, ++stage.meter.running);
    apply_map(stage, job.parcel, stop, run_);
    --stage.meter.running;
    start = charge(stage, start, on_io_thread, job.parcel.head.chunk->tags.size());
    stage.meter.count(*job.parcel.head.chunk);
  } while (next < stages_.size() && stages_[next].blocks() == on_io_thread);
  const bool finished = next == stages_.size();
  forward(std::move(job));
  if (finished) wake();  // Its true size may make room for another.
}

bool Lane::collect(Port& port) {
  const auto current = opening();
  while (!port.ready()) {
    auto parcel = current->outbox.collect();
    if (!parcel) return false;
    port.load(std::move(parcel->head.chunk));
    if (!parcel->rest.empty()) {
      parcel->head = std::move(parcel->rest.back());
      parcel->rest.pop_back();
      forward({current, std::move(*parcel)});
    } else if (parcel->last) {
      port.end(parcel->failure);
    } else {
      wake();
    }
  }
  return true;
}

void Lane::add_stages_to(Profile& profile) const {
  for (const auto& input : inputs_) input->add_stages_to(profile);
  for (const Stage& stage : stages_) {
    const Node& node = *stage.node;
    StageProfile& row = profile.stages.emplace_back(stage.meter.profile(node.name));
    describe_last(profile.stages, node, length_);
    row.blocked_seconds = (row.serial ? blocked_ : maps_blocked_).seconds();
    row.starved_seconds =
        row.serial ? starved_.seconds() : std::max(0.0, maps_idle_.seconds() - row.blocked_seconds);
    // The lane's queue is full of the results of its last stage.
    if (&stage == &stages_.back()) row.memory = std::max<std::size_t>(row.memory, most_in_flight_);
    const auto* cache = node.as<CacheNode>();
    row.reserved = cache != nullptr && cache->kept ? *cache->kept : stage.context.most_reserved;
    row.memory += row.reserved;
    if (cache != nullptr && cache->prepare) row.hits = stage.meter.hits.load();
  }
}

}  // namespace millstream::detail
