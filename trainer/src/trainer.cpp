#include "millstream/trainer/trainer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace millstream {
namespace {

void expect_samples(const Scores& scores) {
  if (scores.samples == 0) throw Error("the reader gave no samples");
}

[[noreturn]] void throw_diverged(const std::string& what) {
  throw Error(fmt::format("training has diverged: {} is not finite", what), "try a lower learning rate");
}

/// A pass's last update has no later cost to betray it, and handlers save at the end of a pass.
void expect_finite_weights(const Network& network) {
  for (const Parameter& parameter : network.parameters()) {
    const Tensor weights = network.scope()[parameter.name].read();
    if (!std::ranges::all_of(weights.values<float>(), [](float weight) { return std::isfinite(weight); }))
      throw_diverged(parameter.name);
  }
}

}  // namespace

Trainer::Trainer(Network& network, TrainerOptions options)
    : network_(&network), options_(std::move(options)), update_(optimizer_net(network, options_.optimizer)) {}

Profile Trainer::train(const Reader<Batch>& batches, std::int64_t passes, const OpenOptions& open,
                       const EventHandler& handler) {
  detail::require(passes > 0, "train: there must be at least one pass");
  const EventHandler notify = handler ? handler : [](const Event&) {};
  Profile profile;
  for (OpenOptions options = open; passes > 0 && !stopping_; --passes, ++options.pass) {
    const auto pass = static_cast<std::int64_t>(options.pass);
    notify(BeginPass{pass});
    Scores scores;
    std::int64_t index = 0;
    auto run = batches.open(options);
    for (const Batch& batch : run) {
      scores += learn(batch, pass, index++, notify);
      if (stopping_) break;
    }
    profile += run.profile();
    if (stopping_) break;

    expect_samples(scores);
    if (!scores.cost()) {
      throw Error(
          fmt::format("all {} samples were left out, the first at {}: no label fits the network's output",
                      scores.samples, scores.first_left_out));
    }
    expect_finite_weights(*network_);
    notify(EndPass{pass, std::move(scores)});
  }
  stopping_ = false;
  return profile;
}

Scores Trainer::learn(const Batch& batch, std::int64_t pass, std::int64_t index, const EventHandler& notify) {
  notify(BeginIteration{pass, index});
  const std::int64_t number = ++updates_;
  const Step step{
      .training = true, .number = number, .rate_factor = options_.schedule ? options_.schedule(number) : 1};
  network_->forward(batch, step);
  network_->backward();
  notify(EndForwardBackward{pass, index});
  update_.run(network_->scope(), step);

  // Scoring waits for the device, so it comes after all of the step has been queued.
  Scores scores = score(*network_, batch, options_.evaluator);
  if (!std::isfinite(scores.loss)) throw_diverged(fmt::format("the cost of update {}", number));
  notify(EndIteration{pass, index, scores});
  return scores;
}

Scores test(Network& network, const Reader<Batch>& batches, const Evaluator& evaluator,
            const OpenOptions& open) {
  Scores scores;
  for (const Batch& batch : batches.open(open)) {
    network.forward(batch);
    scores += score(network, batch, evaluator);
  }
  expect_samples(scores);
  if (!std::isfinite(scores.loss)) throw_diverged("the test cost");
  return scores;
}

}  // namespace millstream
