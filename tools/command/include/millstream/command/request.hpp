#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <utility>

#include "millstream/command/common.hpp"
#include "millstream/command/report.hpp"
#include "millstream/trainer/checkpoint.hpp"

namespace millstream::command {

/// What `eval` or `infer` asks of a model.
struct Request {
  /// Gives the checkpoint's model, on the chosen device. Call it once: it frees the checkpoint.
  template <class T>
  T load() {
    return T::load(Checkpoint(std::move(checkpoint)), scope);
  }

  /// For the flags under `checked_flags`: throws an Error unless the flag `agrees` with the checkpoint.
  void expect_agreement(bool agrees, const std::string& flag) const;

  std::string file;  ///< Of the checkpoint.
  Checkpoint checkpoint;
  ScopeOptions scope;
  std::string input;
  std::size_t batch_size = 0;
  std::string out;     ///< For `infer` alone,
  std::string preset;  ///< as is this.
};

/// A model's work in `eval` or `infer`, once the flags have their values.
using Use = std::function<Report(Request&, const Common&)>;

/// The heading of the flags of `infer` that PaddlePaddle's programs need, and that a checkpoint makes
/// needless.
inline constexpr const char* checked_flags = "Only checked against the checkpoint";

struct Evaluation {
  Scores scores;
  Report report;  ///< With the scores, "left_out", "skipped" and the rate.
};

/// What `eval` does with a model's batches.
Evaluation evaluate(Network& network, const Reader<Batch>& batches, const Evaluator& evaluator,
                    const Common& common);

}  // namespace millstream::command
