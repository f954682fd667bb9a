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

/// A variable that is fed from a batch's column.
struct NetworkInput {
  std::string name;
  DType dtype = DType::float32;
  /// A ragged column also feeds `offsets_name(name)`, a nested one `inner_offsets_name(name)` as well, and a
  /// sparse one those that `ops::sparse_mul` reads.
  Layout layout = Layout::dense;
  /// Of one dense sample or one item of a list, or the width of a sparse sample. In a dense input, an axis of
  /// 0 takes its size from each batch.
  Shape shape;
  std::int32_t ids = 0;  ///< If not 0, every int32 value must lie from 0 to ids - 1.
  std::string column;    ///< By default, the one of the same name.
};

std::string offsets_name(const std::string& input);
std::string inner_offsets_name(const std::string& input);

struct Parameter {
  std::string name;
  Shape shape;
  double mean = 0;  ///< Initial values are normal, with this mean and deviation,
  double deviation = 0;
  bool uniform = false;  ///< or else uniform, within the deviation of the mean.
  bool trainable = true;
  double rate = 1;  ///< Multiplies the optimizer's learning rate.
  double clip = 0;  ///< If not 0, overrides the optimizer's clipping threshold.
  /// If its gradient covers only some of its rows, the int32 variable that lists them.
  std::string rows;
  /// The layer that the parameter is part of, if a function in layers.hpp made it. A layer has the name of
  /// its output, before any activation that is an operator of its own.
  std::string layer;
  /// `Network::add` sets this to the role that an operator gives the parameter. Checkpoints do not store it.
  Role role = Role::data;
};

/// Two variables with one value per sample.
struct Loss {
  std::string values;
  std::string counted;  ///< 0 for the samples to leave out of the cost. If unnamed, all count.
};

struct NetworkOptions {
  std::uint64_t seed = 0;  ///< Of the initial values, and of dropout.
  ScopeOptions scope;
};

/// A forward net with its inputs, parameters and loss, and the backward net generated from them. The
/// functions in layers.hpp build one; ocr_network.cpp is an example.
class Network {
 public:
  explicit Network(const NetworkOptions& options = {}) : Network(Scope(options.scope), options.seed) {}
  Network(Scope scope, std::uint64_t seed) : seed_(seed), scope_(std::move(scope)) {}

  // Each returns the name of its variable, for the next layer to take.
  std::string input(NetworkInput input);
  std::string parameter(Parameter parameter);
  std::string add(Operator op);

  /// "__conv_0__", then "__conv_1__": PaddlePaddle's name for the next layer of a kind.
  std::string next_layer(const std::string& kind);
  /// Completes the network.
  void set_loss(Loss loss);

  /// Feeds an input from a column of another name.
  void feed_from(const std::string& input, std::string column);
  /// Sets a parameter's own `rate` and `clip`, for the trainers that are made afterwards.
  void tune(const std::string& parameter, double rate, double clip = 0);

  /// Runs the whole forward net.
  void forward(const Batch& batch, const Step& step = {});
  /// Runs the whole forward net, with the transposes that a reader has made for a training step.
  void forward(const TransposedBatch& batch, const Step& step);
  /// After a training `forward`, computes the parameters' gradients, summed over the batch. On a GPU, the
  /// inputs and results that were read after the last step, such as the losses, are first sent to the CPU.
  /// Reading them again then waits only for the forward net, and the GPU goes on with the backward one.
  void backward();
  /// Computes one variable for inference. The batch needs only the columns that it depends on.
  Tensor predict(const Batch& batch, const std::string& variable);

  std::span<const NetworkInput> inputs() const { return inputs_; }
  std::span<const Parameter> parameters() const { return parameters_; }
  std::uint64_t seed() const { return seed_; }
  const Loss& loss() const { return loss_; }
  const Net& forward_net() const { return forward_; }
  const Net& backward_net() const { return backward_; }
  Scope& scope() { return scope_; }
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
