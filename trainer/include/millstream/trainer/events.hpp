#pragma once

#include <cstdint>
#include <functional>
#include <variant>

#include "millstream/trainer/scores.hpp"

namespace millstream {

// Passes and batches count from 0, and batches start again with each pass.

/// Before the reader is opened, also when a pass is resumed.
struct BeginPass {
  std::int64_t pass;
};

/// The batch has arrived.
struct BeginIteration {
  std::int64_t pass;
  std::int64_t batch;
};

/// The gradients are complete, and the weights not yet updated.
struct EndForwardBackward {
  std::int64_t pass;
  std::int64_t batch;
};

/// The weights are updated. The scores are this batch's, from before the update.
struct EndIteration {
  std::int64_t pass;
  std::int64_t batch;
  Scores scores;
};

/// The scores cover the pass's training batches.
struct EndPass {
  std::int64_t pass;
  Scores scores;
};

using Event = std::variant<BeginPass, BeginIteration, EndForwardBackward, EndIteration, EndPass>;
using EventHandler = std::function<void(const Event&)>;

}  // namespace millstream
