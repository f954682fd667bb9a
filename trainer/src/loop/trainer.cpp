#include "millstream/trainer/trainer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "checkpoint/in_place.hpp"
#include "checkpoint/paddle_parameter.hpp"
#include "ranks/replica.hpp"
#include "ranks/together.hpp"
#include "trainer_state.hpp"

namespace millstream {
namespace {

constexpr const char* state_member = "millstream.trainer.json";

std::string member_of(const std::string& variable) { return "millstream.state." + variable; }

void expect_samples(const Scores& scores) {
  if (scores.samples == 0) throw Error("the reader gave no samples");
}

[[noreturn]] void throw_not_finite(const std::string& what) { throw Diverged(what + " is not finite"); }

/// The last update before a checkpoint or the end of a pass has no later cost to betray it.
void expect_finite_weights(const Network& network) {
  for (const Parameter& parameter : network.parameters()) {
    const Tensor weights = detail::values_in_place(network.scope(), parameter.name);
    unsigned faults = 0;  // Unlike a search, this vectorises.
    for (const float weight : weights.values<float>()) faults |= std::isfinite(weight) ? 0U : 1U;
    if (faults != 0) throw_not_finite(parameter.name);
  }
}

/// Ranks that read different batches would learn nonsense, or wait for ever for one that has ended.
template <class AnyBatch>
Run<AnyBatch> open_together(const Reader<AnyBatch>& batches, OpenOptions options, const Ranks& ranks) {
  if (ranks.count() == 1) return batches.open(options);
  options.share = ranks.share();
  std::unique_ptr<Run<AnyBatch>> run;
  std::string own;
  detail::together(ranks, [&] {
    run = std::make_unique<Run<AnyBatch>>(batches.open(options));
    own = to_string(run->position());
  });
  const std::string first = ranks.broadcast(own);
  detail::together(ranks, [&] {
    if (first != own) throw Error("this rank's data, chain or seed is not the same as rank 0's");
  });
  return std::move(*run);
}

Scores scores_of(Network& network, const Reader<Batch>& batches, const Evaluator& evaluator,
                 const OpenOptions& open, const Ranks& ranks, const std::function<void()>& before_batch) {
  Scores own;
  auto run = open_together(batches, open, ranks);
  detail::together(ranks, [&] {
    for (const Batch& batch : run) {
      if (before_batch) before_batch();
      if (batch.size() == 0) continue;
      network.forward(batch);
      own += score(network, batch, evaluator);
    }
  });
  own.skipped = run.profile().skipped;
  Scores scores = detail::pooled(ranks, own);
  expect_samples(scores);
  if (!std::isfinite(scores.loss)) throw_not_finite("the test cost");
  return scores;
}

std::vector<std::string> sparse_columns(const Network& network) {
  std::vector<std::string> columns;
  for (const NetworkInput& input : network.inputs()) {
    if (input.layout == Layout::sparse) columns.push_back(input.column);
  }
  return columns;
}

void swap_values(Scope& scope, std::map<std::string, Tensor>& others) {
  for (auto& [name, values] : others) scope[name].assign(std::exchange(values, scope[name].read()));
}

}  // namespace

Trainer::Trainer(Network& network, TrainerOptions options)
    : network_(&network),
      options_(std::move(options)),
      update_(millstream::optimizer_net(network, options_.optimizer, options_.restraints)),
      state_(std::make_unique<detail::TrainerState>()) {
  detail::require(options_.divergence > 1, "the factor of divergence must be over 1");
  for (const Parameter& statistic : network.parameters()) {
    if (statistic.role != Role::statistic) continue;
    keep_statistics_.add(ops::concat({statistic.name}, statistic.name + "@BEFORE"));  // A copy.
    restore_statistics_.add(ops::concat({statistic.name + "@BEFORE"}, statistic.name));
  }
  if (options_.average)
    averager_ = std::make_unique<detail::Averager>(network, *options_.average, state_->window);
  if (options_.ranks.count() > 1)
    replica_ = std::make_unique<detail::Replica>(network, update_, options_.ranks);
}

Trainer::~Trainer() = default;

std::int64_t Trainer::updates() const { return state_->updates; }
std::int64_t Trainer::passes_begun() const { return pass() + (state_->pass.batches > 0 ? 1 : 0); }
std::int64_t Trainer::pass() const { return state_->pass.number; }
std::uint64_t Trainer::samples() const { return state_->samples; }
bool Trainer::may_be_diverging() const { return state_->costs.in_a_row > 0; }
const Scores& Trainer::last_pass() const { return state_->last_pass; }

Profile Trainer::train(const Reader<Batch>& batches, std::int64_t passes, const OpenOptions& open,
                       const EventHandler& handler) {
  detail::require(passes > 0, "train: there must be at least one pass");
  const EventHandler notify = handler ? handler : [](const Event&) {};
  const auto first = static_cast<std::int64_t>(open.pass);
  if (!std::exchange(continuing_, false)) state_->pass = {.number = first};

  if (replica_) follow_first_rank();

  Profile profile;
  bool stopped = is_stopped();
  while (state_->pass.number < first + passes && !stopped) {
    notify(BeginPass{state_->pass.number});
    stopped = is_stopped();
    if (stopped) break;
    OpenOptions options = open;
    options.pass = state_->pass.number;
    options.from = state_->pass.position;
    const std::vector<std::string> sparse = sparse_columns(*network_);
    stopped = sparse.empty() ? !train_pass(batches, options, notify, profile)
                             : !train_pass(with_transposes(batches, sparse), options, notify, profile);
    if (stopped) break;
    if (state_->pass.number + 1 == first + passes)
      state_->costs.finish(state_->pass.scores.cost().value_or(0), options_.divergence);
    end_pass(notify);
    stopped = is_stopped();
  }
  continuing_ = stopped;
  stopping_ = false;
  return profile;
}

void Trainer::follow_first_rank() {
  replica_->copy_first(private_state());
  *state_ = detail::TrainerState::parse(options_.ranks.broadcast(state_->json()));
}

template <class AnyBatch>
bool Trainer::train_pass(const Reader<AnyBatch>& batches, const OpenOptions& open, const EventHandler& notify,
                         Profile& profile) {
  detail::TrainerState::Pass& pass = state_->pass;
  auto run = open_together(batches, open, options_.ranks);
  bool stopped = false;
  for (auto next = run.begin();; ++next) {
    bool has_ended = false;
    detail::together(options_.ranks, [&] { has_ended = next == run.end(); });
    if (has_ended) break;
    const TransposedBatch batch{*next};
    if (!options_.ranks.any(batch.batch.size() > 0)) continue;  // All its samples were skipped.
    notify(BeginIteration{pass.number, pass.batches});
    const Position position = run.position();  // It may throw, so it comes before the weights change.
    Scores scores = learn(batch, notify);
    pass.position = position;
    pass.scores += scores;
    in_step_ = false;
    notify(EndIteration{pass.number, pass.batches++, std::move(scores)});
    stopped = is_stopped();
    if (stopped) break;
  }
  profile += run.profile();
  return !stopped && !is_stopped();
}

Scores Trainer::learn(const TransposedBatch& batch, const EventHandler& notify) {
  keep_statistics_.run(network_->scope());
  const std::uint64_t samples_before = state_->samples;
  const detail::CostWatch costs_before = state_->costs;
  Step step{.training = true, .number = ++state_->updates};
  Scores scores;
  in_step_ = true;
  try {
    scores = differentiate(batch, step);
    state_->samples += scores.samples;
    notify(EndForwardBackward{state_->pass.number, state_->pass.batches});
    if (options_.schedule) step.rate_factor = options_.schedule(step.number, state_->samples);
  } catch (const Diverged&) {
    throw;
  } catch (...) {
    restore_statistics_.run(network_->scope());
    --state_->updates;
    state_->samples = samples_before;
    state_->costs = costs_before;
    in_step_ = false;
    throw;
  }
  update_.run(network_->scope(), step);
  if (averager_) averager_->after_update(step.number);
  return scores;
}

/// Leaves the whole batch's gradients in the network.
Scores Trainer::differentiate(const TransposedBatch& given, const Step& step) {
  const Batch& batch = given.batch;
  Scores own;
  detail::together(options_.ranks, [&] {
    if (batch.size() == 0) return;
    network_->forward(given, step);
    network_->backward();
    // A GPU runs the backward net while the CPU scores the batch, and finds the update queued behind it.
    own = score(*network_, batch, options_.evaluator);
  });
  Scores scores = detail::pooled(options_.ranks, own);
  if (!std::isfinite(scores.loss)) throw_not_finite(fmt::format("the cost of update {}", step.number));
  if (const auto cost = scores.cost()) state_->costs.add(*cost, options_.divergence);
  if (replica_) replica_->combine(own.samples, scores.samples);
  return scores;
}

void Trainer::end_pass(const EventHandler& notify) {
  const Scores& scores = state_->pass.scores;
  expect_samples(scores);
  if (!scores.cost()) {
    throw Error(
        fmt::format("all {} samples were left out, the first at {}: no label fits the network's output",
                    scores.samples, scores.first_left_out));
  }
  expect_finite_weights(*network_);
  if (averager_) averager_->after_pass(state_->updates, state_->pass.batches);

  const std::int64_t number = state_->pass.number;
  state_->last_pass = scores;
  state_->pass = {.number = number + 1};
  notify(EndPass{number, state_->last_pass});
}

Scores Trainer::test(const Reader<Batch>& batches, const OpenOptions& open,
                     const std::function<void()>& before_batch) {
  std::map<std::string, Tensor> others;
  if (averager_) others = averager_->means();
  swap_values(network_->scope(), others);
  try {
    Scores scores = scores_of(*network_, batches, options_.evaluator, open, options_.ranks, before_batch);
    swap_values(network_->scope(), others);
    return scores;
  } catch (...) {
    swap_values(network_->scope(), others);
    throw;
  }
}

/// The variables that training carries from step to step, and that a checkpoint's parameters do not give.
std::set<std::string> Trainer::private_state() const {
  std::set<std::string> names;
  std::ranges::set_intersection(update_.inputs(), update_.outputs(), std::inserter(names, names.end()));
  for (const Parameter& parameter : network_->parameters()) names.erase(parameter.name);
  if (averager_) std::ranges::copy(averager_->variables(), std::inserter(names, names.end()));
  return names;
}

Checkpoint Trainer::checkpoint() const {
  Checkpoint checkpoint = checkpoint_view();
  checkpoint.copy_values();
  return checkpoint;
}

Checkpoint Trainer::checkpoint_view() const {
  detail::require(!in_step_,
                  "a checkpoint cannot be taken in the middle of a step, or after one has diverged or failed "
                  "in its update");
  expect_finite_weights(*network_);
  Checkpoint checkpoint = Checkpoint::view_of(*network_);
  if (averager_) {
    for (const auto& [name, mean] : averager_->means()) checkpoint.refer_to(name, mean);
  }
  checkpoint.set(state_member, state_->json());
  for (const std::string& name : private_state())
    checkpoint.refer_to(member_of(name), detail::values_in_place(network_->scope(), name));
  return checkpoint;
}

void Trainer::resume(const Checkpoint& checkpoint) try {
  if (!checkpoint.contains(state_member))
    throw Error("the checkpoint holds no trainer's state, so it cannot be resumed",
                "its weights can start a new run");
  detail::TrainerState state = detail::TrainerState::parse(checkpoint[state_member]);
  std::map<std::string, Tensor> values;
  for (const std::string& name : private_state())
    values[name] = detail::decode_values(name, checkpoint[member_of(name)], network_->scope()[name].shape());
  for (const std::string& name : checkpoint.names()) {
    if (name.starts_with(member_of("")) && !values.contains(name.substr(member_of("").size())))
      throw Error(fmt::format("this trainer has no use for '{}'", name),
                  "resume with the options of the first run");
  }

  checkpoint.restore(*network_);
  for (const auto& [name, tensor] : values) network_->scope()[name].assign(tensor);
  *state_ = std::move(state);
  continuing_ = true;
  in_step_ = false;
} catch (const Error& error) {
  throw Error({checkpoint.file()}, {}, error.cause(), error.hint());
}

Scores test(Network& network, const Reader<Batch>& batches, const Evaluator& evaluator,
            const OpenOptions& open, const Ranks& ranks) {
  return scores_of(network, batches, evaluator, open, ranks, {});
}

}  // namespace millstream
