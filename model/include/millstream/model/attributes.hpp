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

enum class Activation : std::uint8_t { none, relu, tanh, sigmoid, softmax };

namespace ops {

struct Window {
  int width = 2;
  int height = 2;
};

struct Sgd {
  double rate = 5e-3;
};

struct AdaGrad {
  double rate = 1e-3;
  double epsilon = 1e-6;
};

struct Momentum {
  double rate = 1e-3;
  double momentum = 0.9;
};

struct Adam {
  double rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
};

/// What any update may do to the gradient first. 0 turns either off.
struct Restraints {
  double l2 = 0;    ///< This much of each weight is added to its gradient,
  double clip = 0;  ///< after each element of that has been clamped to within this of 0.
};

}  // namespace ops

/// The settings of operators. operators.hpp says what each means.
namespace attributes {

/// Of `to_float`.
struct ToFloat {
  float scale = 1;
};

/// Of `relu`, `tanh`, `sigmoid` and `softmax`.
struct Activate {
  Activation function = Activation::none;
};

/// Of `rowwise_add`, and of its forms that end in an activation.
struct AddBias {
  Activation then = Activation::none;
};

/// Of `batch_norm` and `batch_norm_relu`.
struct BatchNorm {
  Activation then = Activation::none;
};

/// Of `dropout`.
struct Dropout {
  double rate = 0;
  std::uint64_t seed = 0;
};

/// Of `max_pool`.
struct Pooling {
  ops::Window window;
};

/// Of `gru` and `lstm`.
struct Recurrence {
  bool reverse = false;
  bool bounded = false;  ///< A GRU's candidate is a tanh, and not a ReLU.
};

/// Of `scatter_rows`.
struct Scatter {
  std::int64_t height = 0;
};

/// Of `ctc`.
struct Ctc {
  bool per_frame = false;
};

/// Of the operator that keeps the best paths of a beam search.
struct Prune {
  std::int64_t width = 1;
};

/// Of `sgd`, `adagrad`, `momentum` and `adam`.
struct Update {
  std::variant<ops::Sgd, ops::AdaGrad, ops::Momentum, ops::Adam> rule;
  ops::Restraints restraints;
  bool partial = false;  ///< The gradient covers only the rows that the last input lists.
};

}  // namespace attributes

/// The settings of one operator, or std::monostate if its type says everything.
using Attributes =
    std::variant<std::monostate, attributes::ToFloat, attributes::Activate, attributes::AddBias,
                 attributes::BatchNorm, attributes::Dropout, attributes::Pooling, attributes::Recurrence,
                 attributes::Scatter, attributes::Ctc, attributes::Prune, attributes::Update>;

}  // namespace millstream
