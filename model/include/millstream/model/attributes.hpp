#pragma once

#include <cstdint>
#include <variant>

// What operators state about themselves, for code that reads a graph: an exporter, or the trainer.
namespace millstream {

/// What an operator uses one of its inputs for.
enum class Role : std::uint8_t {
  data,       ///< Anything that has none of the other roles.
  weight,     ///< A matrix or filter that multiplies the data.
  bias,       ///< Added to each feature.
  scale,      ///< Multiplies each feature.
  statistic,  ///< A running mean or variance, which a training step's forward pass changes in place.
};

/// An activation function. `softmax` works along the last axis, and the others on each element.
enum class Activation : std::uint8_t { none, relu, tanh, sigmoid, softmax };

namespace ops {

/// The size of a pooling window, in pixels. Windows do not overlap, so this is also the stride.
struct Window {
  int width = 2;
  int height = 2;
};

/// Plain gradient descent. With d the gradient after `Restraints`, an update is `w -= rate * d`.
struct Sgd {
  double rate = 5e-3;  ///< The learning rate. Gradients are summed over the batch, not averaged.
};

/// AdaGrad, which slows each weight by the size of its past gradients. With g the clipped gradient:
///
///     s += g * g
///     w -= rate * (g + l2 * w) / max(sqrt(s + epsilon), rate * l2)
///
/// The floor of `rate * l2` keeps L2 from carrying a weight past 0 when it has had little or no gradient.
struct AdaGrad {
  double rate = 1e-3;     ///< The learning rate.
  double epsilon = 1e-6;  ///< Must be positive. A large value keeps the first steps small.
};

/// Gradient descent with momentum. With d the gradient after `Restraints`:
///
///     v = momentum * v - rate * d
///     w += v
struct Momentum {
  double rate = 1e-3;     ///< The learning rate. Gradients are summed over the batch, not averaged.
  double momentum = 0.9;  ///< The share of the velocity that an update keeps; at least 0 and below 1.
};

/// Adam. With d the gradient after `Restraints`, and t the number of the update:
///
///     m = beta1 * m + (1 - beta1) * d
///     v = beta2 * v + (1 - beta2) * d * d
///     w -= rate * sqrt(1 - beta2^t) / (1 - beta1^t) * m / (sqrt(v) + epsilon)
struct Adam {
  double rate = 1e-3;     ///< The learning rate.
  double beta1 = 0.9;     ///< The decay of the gradient's mean; at least 0 and below 1.
  double beta2 = 0.999;   ///< The decay of the gradient's mean square; at least 0 and below 1.
  double epsilon = 1e-8;  ///< Must be positive.
};

/// Gradient clipping and L2 regularisation, which any optimizer applies before its own rule. Clipping comes
/// first, so the rule sees `clamp(gradient, -clip, clip) + l2 * w`.
struct Restraints {
  double l2 = 0;    ///< The share of each weight that is added to its gradient; 0 is off.
  double clip = 0;  ///< The limit on the size of each element of the batch's summed gradient; 0 is off.
};

}  // namespace ops

/// The settings that operators were made with, for code that reads a graph, such as an exporter.
/// `Operator::attributes` returns them.
namespace attributes {

/// The settings of `ops::to_float`.
struct ToFloat {
  float scale = 1;  ///< The factor on each value.
};

/// The settings of `ops::relu`, `ops::tanh`, `ops::sigmoid` and `ops::softmax`.
struct Activate {
  Activation function = Activation::none;
};

/// The settings of `ops::rowwise_add`, `ops::rowwise_add_relu` and `ops::rowwise_add_tanh`.
struct AddBias {
  Activation then = Activation::none;  ///< The activation that follows the addition.
};

/// The settings of `ops::batch_norm` and `ops::batch_norm_relu`.
struct BatchNorm {
  Activation then = Activation::none;  ///< The activation that follows the normalisation.
};

/// The settings of `ops::dropout`.
struct Dropout {
  double rate = 0;         ///< The share of the elements that training zeroes.
  std::uint64_t seed = 0;  ///< Chooses the elements, together with the step's number.
};

/// The settings of `ops::max_pool`.
struct Pooling {
  ops::Window window;
};

/// The settings of `ops::gru` and `ops::lstm`.
struct Recurrence {
  bool reverse = false;  ///< Whether the operator runs from the last frame to the first.
  bool bounded = false;  ///< Whether a GRU's candidate is a tanh instead of a ReLU.
};

/// The settings of `ops::scatter_rows`.
struct Scatter {
  std::int64_t height = 0;  ///< The number of rows in the output.
};

/// The settings of `ops::ctc`.
struct Ctc {
  bool per_frame = false;  ///< Whether the gradient is divided by the number of frames.
};

/// The settings of the operator that keeps the best paths in the question answerer's beam search.
struct Prune {
  std::int64_t width = 1;  ///< The number of paths that are kept for each sample.
};

/// The settings of `ops::sgd`, `ops::adagrad`, `ops::momentum` and `ops::adam`.
struct Update {
  std::variant<ops::Sgd, ops::AdaGrad, ops::Momentum, ops::Adam> rule;
  ops::Restraints restraints;
  bool partial = false;  ///< Whether the gradient covers only the rows that the last input lists.
};

}  // namespace attributes

/// The settings of one operator, or std::monostate if its type says everything.
using Attributes =
    std::variant<std::monostate, attributes::ToFloat, attributes::Activate, attributes::AddBias,
                 attributes::BatchNorm, attributes::Dropout, attributes::Pooling, attributes::Recurrence,
                 attributes::Scatter, attributes::Ctc, attributes::Prune, attributes::Update>;

}  // namespace millstream
