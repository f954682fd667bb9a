#pragma once

#include <cstdint>
#include <functional>
#include <variant>

#include "millstream/trainer/scores.hpp"

namespace millstream {

/// The event before a pass's reader is opened. It is also sent when a pass is resumed.
struct BeginPass {
  std::int64_t pass;  ///< Counted from 0.
};

/// The event when a batch has arrived, before the network runs on it.
struct BeginIteration {
  std::int64_t pass;   ///< Counted from 0.
  std::int64_t batch;  ///< Counted from 0 in each pass.
};

/// The event when a batch's gradients are complete, and the weights are not yet updated.
struct EndForwardBackward {
  std::int64_t pass;   ///< Counted from 0.
  std::int64_t batch;  ///< Counted from 0 in each pass.
};

/// The event after a batch has updated the weights.
struct EndIteration {
  std::int64_t pass;   ///< Counted from 0.
  std::int64_t batch;  ///< Counted from 0 in each pass.
  Scores scores;       ///< The batch's scores, from before the update.
};

/// The event after the last batch of a pass.
struct EndPass {
  std::int64_t pass;  ///< Counted from 0.
  Scores scores;      ///< The scores of all the pass's training batches.
};

/// What `Trainer::train` tells its handler. Each pass sends `BeginPass`, then `BeginIteration`,
/// `EndForwardBackward` and `EndIteration` for each batch, and then `EndPass`.
using Event = std::variant<BeginPass, BeginIteration, EndForwardBackward, EndIteration, EndPass>;

/// A function that `Trainer::train` calls with each event, on the caller's thread. It may call the trainer's
/// `test`, `checkpoint` and `stop`, and functions that inspect the network, such as `parameter_statistics`.
using EventHandler = std::function<void(const Event&)>;

}  // namespace millstream
