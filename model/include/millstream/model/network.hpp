#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "millstream/model/operator.hpp"
#include "millstream/model/transposed_batch.hpp"
#include "millstream/pipeline/batch.hpp"

namespace millstream {

/// Declares a variable that a network feeds from a column of each batch.
struct NetworkInput {
  std::string name;              ///< The variable's name.
  DType dtype = DType::float32;  ///< The element type that the column must have.
  /// The layout that the column must have. A ragged column also feeds the variable `offsets_name(name)`, and
  /// a nested column feeds `inner_offsets_name(name)` as well. A sparse column must be float32, and is for
  /// `layers::dense` or `ops::sparse_mul` to read.
  Layout layout = Layout::dense;
  /// The shape of one dense sample or of one item of a list, or the width of a sparse sample. In a dense
  /// input, an axis of 0 takes its size from each batch.
  Shape shape;
  /// If this is not 0, every int32 value must lie from 0 to `ids` - 1. Any other value is an Error that names
  /// its sample.
  std::int32_t ids = 0;
  std::string column;  ///< The column that feeds the variable; by default, the column called `name`.
};

/// The name of the int32 variable that holds the offsets of a ragged, nested or sparse input's rows.
std::string offsets_name(const std::string& input);

/// The name of the int32 variable that holds the offsets of a nested input's inner lists.
std::string inner_offsets_name(const std::string& input);

/// Declares a float32 variable that a network keeps from step to step, and that its checkpoints store.
struct Parameter {
  std::string name;
  Shape shape;
  double mean = 0;       ///< The mean of the initial values.
  double deviation = 0;  ///< The standard deviation of the initial values, unless `uniform` is set.
  bool uniform = false;  ///< Draws the initial values uniformly within `deviation` of the mean, not normally.
  bool trainable = true;  ///< Whether the parameter gets a gradient.
  double rate = 1;        ///< A factor on the optimizer's learning rate; 0 freezes the parameter.
  double clip = 0;        ///< If this is not 0, it overrides the trainer's clipping threshold.
  /// If the gradient covers only some of the parameter's rows, the name of the int32 variable that lists
  /// them. The network may then use the parameter only once.
  std::string rows;
  /// The layer that the parameter is part of, if a function in `millstream::layers` made it. A layer has the
  /// name of its output, before any activation that is an operator of its own.
  std::string layer;
  /// What an operator uses the parameter for. `Network::add` sets the role, and checkpoints do not store it.
  Role role = Role::data;
};

/// The names of the variables that hold a network's loss. Each variable has one value per sample.
struct Loss {
  std::string values;   ///< The variable with each sample's loss.
  std::string counted;  ///< A variable that is 0 for samples to leave out of the cost. If empty, all count.
};

/// The seed of a new network, and where it runs.
struct NetworkOptions {
  std::uint64_t seed = 0;  ///< Decides the parameters' initial values, and what dropout drops.
  ScopeOptions scope;      ///< The device, and the number of threads.
};

/// A model's inputs, parameters, operators and loss, with the backward net that is generated from them. Build
/// one with the functions in `millstream::layers`, and give it to a `Trainer`. Use it from one thread at a
/// time.
///
///     Network network;
///     const std::string pixels = network.input({.name = "pixel", .shape = {784}});
///     const std::string classes = layers::softmax(network, layers::dense(network, {pixels}, 10));
///     network.set_loss(layers::cross_entropy(network, classes, "label"));
class Network {
 public:
  /// Makes an empty network.
  explicit Network(const NetworkOptions& options = {}) : Network(Scope(options.scope), options.seed) {}
  /// Makes an empty network that keeps its variables in `scope`.
  Network(Scope scope, std::uint64_t seed) : seed_(seed), scope_(std::move(scope)) {}

  /// Declares an input, and returns its name for a layer to take. Throws std::invalid_argument if the name is
  /// in use.
  std::string input(NetworkInput input);
  /// Adds a parameter with its initial values, and returns its name. Throws std::invalid_argument if the name
  /// is in use.
  std::string parameter(Parameter parameter);
  /// Appends an operator to the forward net, and returns the name of its first output. Throws
  /// std::invalid_argument if its inputs do not fit, or if an output's name is in use.
  std::string add(Operator op);

  /// Returns PaddlePaddle's name for the next layer of a kind: for "conv", `__conv_0__` and then
  /// `__conv_1__`.
  std::string next_layer(const std::string& kind);
  /// Sets the loss and generates the backward net. Nothing can be added to the network afterwards.
  void set_loss(Loss loss);

  /// Feeds an input from a column of another name.
  void feed_from(const std::string& input, std::string column);
  /// Sets a parameter's own `Parameter::rate` and `Parameter::clip`, for the trainers that are made
  /// afterwards. A rate of 0 freezes the parameter.
  void tune(const std::string& parameter, double rate, double clip = 0);

  /// Feeds the inputs from a batch, and runs the whole forward net. Throws std::invalid_argument if a column
  /// has another type or shape than its input.
  void forward(const Batch& batch, const Step& step = {});
  /// Runs the whole forward net on a batch whose sparse columns a reader has already transposed for training.
  void forward(const TransposedBatch& batch, const Step& step);
  /// Computes the parameters' gradients, summed over the batch. Call it after `forward` with a training step.
  ///
  /// On a GPU, the inputs and results that were read after the last step, such as the losses, are first sent
  /// to the CPU. Reading them again then waits only for the forward net, while the GPU runs the backward net.
  void backward();
  /// Computes one variable for inference, and returns its values on the CPU. The batch needs only the columns
  /// that the variable depends on, so it needs no labels.
  Tensor predict(const Batch& batch, const std::string& variable);

  std::span<const NetworkInput> inputs() const { return inputs_; }
  std::span<const Parameter> parameters() const { return parameters_; }
  std::uint64_t seed() const { return seed_; }
  const Loss& loss() const { return loss_; }
  const Net& forward_net() const { return forward_; }
  /// The net that computes the gradients. It is empty until `set_loss` is called.
  const Net& backward_net() const { return backward_; }
  /// The network's variables, by name: its inputs, parameters, results and gradients.
  Scope& scope() { return scope_; }
  /// The network's variables, for reading, as in `network.scope()[name].read()`.
  const Scope& scope() const { return scope_; }

 private:
  Variable& create(const std::string& name);
  void feed(const NetworkInput& input, const Batch& source, const Batch& host);
  void feed_transpose(const NetworkInput& input, const TransposedBatch& batch);
  void run(const Net& net, const TransposedBatch& given, const Step& step);

  std::uint64_t seed_;
  Scope scope_;
  std::vector<NetworkInput> inputs_;
  std::vector<Parameter> parameters_;
  std::map<std::string, int> layer_counts_;
  Loss loss_;
  Net forward_;
  Net backward_;
  std::vector<std::string> of_batch_;  // The variables that each `forward` writes anew.
  bool trained_last_ = false;
};

}  // namespace millstream
