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
  /// Loads the checkpoint as the task `T`, on the chosen device. Call it once, because it frees `checkpoint`.
  template <class T>
  T load() {
    return T::load(Checkpoint(std::move(checkpoint)), scope);
  }

  /// Throws an `Error` that names `flag` unless `agrees` is true. It is for the flags that are listed under
  /// `checked_flags`.
  void expect_agreement(bool agrees, const std::string& flag) const;

  std::string file;            ///< The checkpoint's path.
  Checkpoint checkpoint;       ///< The checkpoint's contents, until `load` is called.
  ScopeOptions scope;          ///< The device and the number of threads to run the network with.
  std::string input;           ///< The path of the data.
  std::size_t batch_size = 0;  ///< The value of `--batch-size`, or else `Model::batch_size`.
  std::string out;             ///< The value of `infer --out`, or an empty string.
  std::string preset;          ///< The value of `infer --preset`, or an empty string.
};

/// A model's work in `eval` or `infer`, which runs once the flags have their values.
using Use = std::function<Report(Request&, const Common&)>;

/// The heading of the flags that `infer` only compares with the checkpoint. PaddlePaddle's programs needed
/// them, because their checkpoints held nothing but weights.
inline constexpr const char* checked_flags = "Only checked against the checkpoint";

/// The outcome of `evaluate`.
struct Evaluation {
  Scores scores;
  Report report;  ///< Holds the scores, `left_out`, `skipped` and the rate.
};

/// Scores the network on one pass over `batches`, as `eval` does.
Evaluation evaluate(Network& network, const Reader<Batch>& batches, const Evaluator& evaluator,
                    const Common& common);

}  // namespace millstream::command
