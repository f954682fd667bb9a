#pragma once

#include <optional>
#include <string>

#include "millstream/command/common.hpp"
#include "millstream/command/training.hpp"
#include "millstream/tasks/mlp.hpp"

namespace millstream::command {

/// What an MLP is trained and tested on.
struct MlpData {
  explicit MlpData(const Training& flags);

  /// `model`, with the classes and the form of the run that is resumed, or else with those that suit the data
  /// and the checkpoint of --init. Every rank gets the same.
  MlpSettings settings(MlpSettings model, const Training& flags, const Common& common) const;

  SmallImages train;
  std::optional<SmallImages> test;
};

/// A line for the log, which says what the model takes and gives.
std::string description_of(const MlpSettings& settings);

}  // namespace millstream::command
