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

/// Makes tests and checkpoints use the mean of the recent weights, while training goes on from the newest.
///
/// The mean covers the last whole window of updates and the current window. A window ends once it holds
/// `share` of all updates so far, or `most_updates` if that comes first. But it is never shorter than the
/// least of 10,000 updates, `most_updates` and the first pass.
struct ModelAverage {
  double share = 0.5;  ///< A window's share of all updates so far; over 0 and at most 1.
  std::optional<std::int64_t> most_updates;  ///< The longest window; by default, one pass.
};

/// How a `Trainer` updates and scores its network.
struct TrainerOptions {
  Optimizer optimizer;    ///< By default, Adam with a rate of 0.001.
  Schedule schedule;      ///< Changes the learning rate over the run. If empty, the rate is constant.
  Evaluator evaluator;    ///< Measures each batch. If empty, scores have a loss and no metrics.
  Restraints restraints;  ///< Gradient clipping and L2, which are off by default.
  std::optional<ModelAverage> average;  ///< If set, tests and checkpoints use averaged weights.
  /// The processes that train together. They divide each batch, and start from the weights and the state of
  /// rank 0, so only rank 0 needs to `resume`. All ranks must call `train` and `test` together, and all get
  /// the events, with the scores of whole batches.
  Ranks ranks;
  /// The factor by which the cost must grow for training to count as diverged; over 1. A batch or a pass is
  /// costly if its cost is this many times that of the run's first batch, which counts as at least 1.
  ///
  /// `train` throws `Diverged` after 20 costly batches in a row. It also does so if the run ends with three
  /// in a row, or ends with a costly pass and has had three costly batches in all.
  double divergence = 1000;
};

/// The error for a cost or a weight that is not finite, or for a cost that has grown by the factor
/// `TrainerOptions::divergence`. The usual cause is too high a learning rate.
class Diverged : public Error {
 public:
  /// Makes the error. `sign` says how the divergence showed.
  explicit Diverged(const std::string& sign)
      : Error("training has diverged: " + sign,
              "the likeliest cause is too high a learning rate, since gradients are summed over the batch; "
              "lower it, or clip the gradients") {}
};

/// Trains any network on any reader of batches. Each of the network's inputs is fed from the column of the
/// same name, or from the column given to `Network::feed_from`. With one build and one seed, training on the
/// CPU gives the same weights, bit for bit, on any number of threads.
///
///     Trainer trainer(network, {.optimizer = Adam{.rate = 1e-3}});
///     trainer.train(batches, 10, {.seed = 7}, [&](const Event& event) {
///       if (std::holds_alternative<EndPass>(event)) trainer.checkpoint().save("latest.tar.gz");
///     });
class Trainer {
 public:
  /// Prepares to train `network`, which must have its loss and must outlive the trainer.
  explicit Trainer(Network& network, TrainerOptions options = {});
  ~Trainer();

  /// Trains for `passes` passes, numbered from `open.pass`, and calls `handler` with each event on this
  /// thread. The reader is opened once for each pass. After `stop` or `resume`, the same call skips what has
  /// been done. Returns the reader's profile, summed over the passes.
  ///
  /// Throws `Diverged`, or an Error if a pass has nothing to learn from. If the reader, the network or the
  /// evaluator throws, the trainer stands at its last finished update, so you can still take a `checkpoint`.
  Profile train(const Reader<Batch>& batches, std::int64_t passes, const OpenOptions& open = {},
                const EventHandler& handler = {});
  /// Makes `train` return after the current batch, on every rank and with no `EndPass`. Safe on any thread.
  void stop() { stopping_ = true; }

  /// Scores one pass of `batches` with the weights that a checkpoint would hold, which are the averaged
  /// weights if there is a `ModelAverage`. An event handler may call this. `before_batch` is called before
  /// each batch, and may throw to end the test.
  Scores test(const Reader<Batch>& batches, const OpenOptions& open = {},
              const std::function<void()>& before_batch = {});

  /// Copies the weights and all the state that `resume` needs. An event handler may call this, except during
  /// `EndForwardBackward`. Throws `Diverged` if a weight is not finite.
  Checkpoint checkpoint() const;
  /// Makes a checkpoint that refers to the weights instead of copying them, which saves time and memory for a
  /// large model. Use it on one thread, and only until the next update, test or `resume`.
  Checkpoint checkpoint_view() const;
  /// Restores the weights, the optimizer's state and the place in the data from a trainer's checkpoint. Given
  /// the same options and the same arguments to `train`, the run then ends as an unbroken run would. If the
  /// checkpoint does not fit, this throws an Error and changes nothing.
  void resume(const Checkpoint& checkpoint);

  /// How many updates have been made, in all passes.
  std::int64_t updates() const;
  /// The number of the pass under way. From `EndPass` on, it is the number of the next pass.
  std::int64_t pass() const;
  /// How many passes have ended, plus the pass under way once it has made an update.
  std::int64_t passes_begun() const;
  /// How many samples have been trained on, in all passes.
  std::uint64_t samples() const;
  /// Whether the last batch was costly, as `TrainerOptions::divergence` defines it. While this is true, do
  /// not save over an earlier checkpoint.
  bool may_be_diverging() const;
  /// The training scores of the last whole pass.
  const Scores& last_pass() const;
  /// The operators that update the parameters after each batch.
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

/// Scores a network on one pass of `batches`, in inference mode and without changing any weight. Several
/// `ranks` divide the batches, and all get the whole result. Throws an Error if there is no sample, and
/// `Diverged` if the cost is not finite.
Scores test(Network& network, const Reader<Batch>& batches, const Evaluator& evaluator = {},
            const OpenOptions& open = {}, const Ranks& ranks = {});

}  // namespace millstream
