#pragma once

#include <atomic>
#include <cstdint>

#include "millstream/pipeline/reader.hpp"
#include "millstream/trainer/events.hpp"
#include "millstream/trainer/optimizer.hpp"

namespace millstream {

struct TrainerOptions {
  Optimizer optimizer;
  Schedule schedule;    ///< If empty, the rate is constant.
  Evaluator evaluator;  ///< If empty, there are no metrics.
};

/// Trains a network, which must outlive it, on any reader of batches.
///
///     Trainer trainer(network, {.optimizer = Adam{.rate = 1e-3}});
///     trainer.train(batches, 10, {.seed = 7}, [&](const Event& event) {
///       if (const auto* end = std::get_if<EndPass>(&event)) std::cout << *end->scores.cost() << '\n';
///     });
class Trainer {
 public:
  explicit Trainer(Network& network, TrainerOptions options = {});

  /// Opens the reader once per pass, from `open.pass` on, and calls `handler` on this thread. Throws an
  /// Error if a cost is not finite, or if a pass has nothing to learn from. Returns the reader's profile,
  /// summed over the passes.
  Profile train(const Reader<Batch>& batches, std::int64_t passes, const OpenOptions& open = {},
                const EventHandler& handler = {});

  /// Makes `train` return after the current batch, with no EndPass. Safe on any thread.
  void stop() { stopping_ = true; }

 private:
  Scores learn(const Batch& batch, std::int64_t pass, std::int64_t index, const EventHandler& notify);

  Network* network_;
  TrainerOptions options_;
  Net update_;
  std::int64_t updates_ = 0;
  std::atomic<bool> stopping_ = false;
};

/// Scores one pass for inference, changing no weight. Throws an Error if it has no sample, or no finite cost.
Scores test(Network& network, const Reader<Batch>& batches, const Evaluator& evaluator = {},
            const OpenOptions& open = {});

}  // namespace millstream
