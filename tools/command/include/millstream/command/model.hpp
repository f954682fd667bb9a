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

/// A network, and the name of the variable that holds its predictions.
struct Predictor {
  Network network;
  std::string output;  ///< The name of the variable that holds the predictions.
};

/// Loads a checkpoint as the task `T`, which derives from `Task`. It serves as `Model::predictor`.
template <class T>
Predictor predictor_of(const Checkpoint& checkpoint) {
  T task = T::load(checkpoint);
  return {std::move(task.network()), task.output()};
}

/// Makes the `Model::eval` or `Model::infer` of a model that adds no flags to that command.
inline std::function<Use(Flags&)> without_flags(Use use) {
  return [use = std::move(use)](Flags& /*flags*/) { return use; };
}

/// Describes a model to the command line, which derives its commands, flags and help from it. The first six
/// fields are required. `examples/own_model.cpp` is a whole program that adds a model.
struct Model {
  /// The word after `train`. The settings in the model's checkpoints must have it as their `model`.
  std::string name;
  /// One sentence for the list of models, which also opens the help of `train NAME`.
  std::string summary;
  /// Adds the flags of `train NAME`, most of them by calling `add_training`, and returns its work.
  std::function<Action(Flags&)> train;
  /// Adds the model's own flags to `eval`, and returns its work. No two models may add the same flag, and a
  /// model's flags are refused for the checkpoints of other models.
  std::function<Use(Flags&)> eval;
  /// Adds the model's own flags to `infer`, and returns its work. No two models may add the same flag, and a
  /// model's flags are refused for the checkpoints of other models.
  std::function<Use(Flags&)> infer;
  /// Loads the network whose topology `inspect --topology` writes. `predictor_of` suits any `Task`.
  std::function<Predictor(const Checkpoint&)> predictor;

  std::size_t batch_size = 1000;  ///< The default batch size of `eval` and `infer`.
  /// What `eval` takes besides the data of `train`, such as "a CSV file". It appears in the help.
  std::string raw_data;
  std::vector<ReaderVerb> readers;  ///< The readers that the model adds to `read` and `profile`.
  std::vector<Verb> preparers;      ///< The commands that the model adds after `prepare`.
  std::vector<Verb> verbs;          ///< The top-level commands that the model adds.
  /// Returns the contents of the ONNX file for `export`. Without it, the model cannot be exported.
  std::function<std::string(const Checkpoint&)> as_onnx;
};

}  // namespace millstream::command
