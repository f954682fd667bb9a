#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "millstream/pipeline/reader.hpp"
#include "millstream/trainer/checkpoint.hpp"
#include "millstream/trainer/events.hpp"
#include "millstream/trainer/optimizer.hpp"
#include "millstream/trainer/ranks.hpp"
#include "millstream/trainer/schedule.hpp"

namespace millstream {
namespace detail {
struct TrainerState;
class Averager;
class Replica;
}  // namespace detail

/// Tests and checkpoints use the mean of the recent weights, while training goes on from the newest.
struct ModelAverage {
  double share = 0.5;  ///< The mean covers one to two windows, each about this share of the updates so far,
  std::optional<std::int64_t> most_updates;  ///< but no longer than this; by default, than a pass.
};

struct TrainerOptions {
  Optimizer optimizer;
  Schedule schedule;    ///< If empty, the rate is constant.
  Evaluator evaluator;  ///< If empty, there are no metrics.
  Restraints restraints;
  std::optional<ModelAverage> average;
  /// These divide each batch, and start from the weights and the state of rank 0. All must call `train` and
  /// `test` together, and all get the events, with the scores of whole batches.
  Ranks ranks;
  /// A batch is costly if it costs this many times as much as the run's first, whose cost counts as at least
  /// 1. Training has diverged after 20 such batches in a row, or if the run ends with three or a costly pass.
  double divergence = 1000;
};

/// The error for a cost or a weight that has run away.
class Diverged : public Error {
 public:
  explicit Diverged(const std::string& sign)
      : Error("training has diverged: " + sign,
              "the likeliest cause is too high a learning rate, since gradients are summed over the batch; "
              "lower it, or clip the gradients") {}
};

/// Trains a network, which must outlive it, on any reader of batches.
///
///     Trainer trainer(network, {.optimizer = Adam{.rate = 1e-3}});
///     trainer.train(batches, 10, {.seed = 7}, [&](const Event& event) {
///       if (std::holds_alternative<EndPass>(event)) trainer.checkpoint().save("latest.tar.gz");
///     });
class Trainer {
 public:
  explicit Trainer(Network& network, TrainerOptions options = {});
  ~Trainer();

  /// Opens the reader once per pass, from `open.pass` on, and calls `handler` on this thread. After `stop` or
  /// `resume`, it skips what has been done. Throws Diverged, or an Error if a pass has nothing to learn
  /// from. After any other exception the trainer stands at its last finished update, which can be saved.
  /// Returns the reader's profile, summed over the passes.
  Profile train(const Reader<Batch>& batches, std::int64_t passes, const OpenOptions& open = {},
                const EventHandler& handler = {});
  /// Makes `train` return after the current batch, with no EndPass, on every rank. Safe on any thread.
  void stop() { stopping_ = true; }

  /// Scores the weights that a checkpoint would hold. A handler may call it. `before_batch` may throw to end
  /// the test.
  Scores test(const Reader<Batch>& batches, const OpenOptions& open = {},
              const std::function<void()>& before_batch = {});

  /// The weights, and all that `resume` needs. A handler may call it, except for EndForwardBackward. Throws
  /// an Error if a weight is not finite.
  Checkpoint checkpoint() const;
  /// A checkpoint that refers to the weights where they lie, which saves copying large ones. Use it on one
  /// thread, and only until the next update, test or `resume`.
  Checkpoint checkpoint_view() const;
  /// With the same options, and the same arguments to `train`, the run ends as it would have. If the
  /// checkpoint does not fit, it throws an Error and changes nothing.
  void resume(const Checkpoint& checkpoint);

  std::int64_t updates() const;
  /// The number of the pass under way, or of the next one from `EndPass` on.
  std::int64_t pass() const;
  /// The passes that have ended, and the one under way once it has made an update.
  std::int64_t passes_begun() const;
  /// Those learnt from, in all passes.
  std::uint64_t samples() const;
  /// Whether the last batch was costly, so that these weights should not take the place of earlier ones.
  bool may_be_diverging() const;
  /// The training scores of the last whole pass.
  const Scores& last_pass() const;
  const Net& optimizer_net() const { return update_; }

 private:
  void follow_first_rank();
  /// Adds the reader's profile to `profile`. False if it was stopped.
  template <class AnyBatch>
  bool train_pass(const Reader<AnyBatch>& batches, const OpenOptions& open, const EventHandler& notify,
                  Profile& profile);
  bool is_stopped() const { return options_.ranks.any(stopping_); }
  Scores learn(const TransposedBatch& batch, const EventHandler& notify);
  Scores differentiate(const TransposedBatch& given, const Step& step);
  void end_pass(const EventHandler& notify);
  std::set<std::string> private_state() const;

  Network* network_;
  TrainerOptions options_;
  Net update_;
  Net keep_statistics_;  // A forward pass changes the running statistics, and a step may fail after it.
  Net restore_statistics_;
  std::unique_ptr<detail::TrainerState> state_;
  std::unique_ptr<detail::Averager> averager_;
  std::unique_ptr<detail::Replica> replica_;
  bool continuing_ = false;
  bool in_step_ = false;
  std::atomic<bool> stopping_ = false;
};

/// Scores one pass for inference, changing no weight. Throws an Error if it has no sample, or no finite cost.
Scores test(Network& network, const Reader<Batch>& batches, const Evaluator& evaluator = {},
            const OpenOptions& open = {}, const Ranks& ranks = {});

}  // namespace millstream
