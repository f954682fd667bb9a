#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "averager.hpp"
#include "divergence.hpp"
#include "millstream/pipeline/open_options.hpp"
#include "millstream/trainer/ranks.hpp"
#include "millstream/trainer/scores.hpp"

namespace millstream::detail {

/// Where a run stands, but for its tensors.
struct TrainerState {
  /// The pass under way.
  struct Pass {
    std::int64_t number = 0;
    std::int64_t batches = 0;
    std::optional<Position> position;  // After those batches.
    Scores scores;
  };

  std::string json() const;
  /// Throws an Error if the text is damaged.
  static TrainerState parse(const std::string& text);

  std::int64_t updates = 0;
  std::uint64_t samples = 0;
  Pass pass;
  Scores last_pass;
  AverageWindow window;
  CostWatch costs;
};

/// The scores of all ranks' samples.
Scores pooled(const Ranks& ranks, const Scores& own);

}  // namespace millstream::detail
