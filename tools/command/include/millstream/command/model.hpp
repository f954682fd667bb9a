#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "millstream/command/reading.hpp"
#include "millstream/command/request.hpp"
#include "millstream/command/verb.hpp"

namespace millstream::command {

/// A network, and the variable that predictions are read from.
struct Predictor {
  Network network;
  std::string output;
};

/// For a class that derives from `Task`.
template <class T>
Predictor predictor_of(const Checkpoint& checkpoint) {
  T task = T::load(checkpoint);
  return {std::move(task.network()), task.output()};
}

/// For a model that adds no flag to `eval`, or to `infer`.
inline std::function<Use(Flags&)> without_flags(Use use) {
  return [use = std::move(use)](Flags& /*flags*/) { return use; };
}

/// A row of the table of models, from which the command's verbs, flags and help follow. The first six fields
/// are required.
struct Model {
  /// The word after `train`, and the "model" in the settings of its checkpoints.
  std::string name;
  std::string summary;
  /// Adds the flags of `train NAME`, most of them with `add_training`.
  std::function<Action(Flags&)> train;
  /// Adds the model's own flags to `eval`. No two models may add the same, and each is refused for the
  /// checkpoints of the others.
  std::function<Use(Flags&)> eval;
  /// Adds the model's own flags to `infer`, by the rules of `eval`.
  std::function<Use(Flags&)> infer;
  /// For `inspect --topology`.
  std::function<Predictor(const Checkpoint&)> predictor;

  std::size_t batch_size = 1000;    ///< The default of `eval` and `infer`.
  std::string raw_data;             ///< What `eval` takes besides the data of `train`, such as "a CSV file".
  std::vector<ReaderVerb> readers;  ///< For `read` and `profile`.
  std::vector<Verb> preparers;      ///< For `prepare`.
  std::vector<Verb> verbs;          ///< For the command itself.
  /// For `export`: the contents of the ONNX file.
  std::function<std::string(const Checkpoint&)> as_onnx;
};

}  // namespace millstream::command
