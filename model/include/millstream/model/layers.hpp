#pragma once

#include <string>
#include <vector>

#include "millstream/model/network.hpp"
#include "millstream/model/operators.hpp"

/// The building blocks of a `Network`. Each function adds parameters and operators to the network, takes its
/// inputs by name, and returns the name of its output. Parameters have PaddlePaddle's names and initial
/// values. `millstream::ops` defines the arithmetic.
///
///     const std::string hidden = layers::dense(network, {pixels}, 64, {.activation = Activation::relu});
namespace millstream::layers {

/// The activation that follows a layer. One operator does the work of both where it can.
using Activation = millstream::Activation;

/// Converts uint8 pixels to floats from 0 to 1.
std::string unit_range(Network& network, const std::string& pixels);

/// Adds a convolution with a bias, from [batch, height, width, channels] to [batch, height, width, filters].
/// The kernel is a square of an odd `size`, the stride is 1, and zero padding keeps the image's size.
std::string convolution(Network& network, const std::string& x, int filters, int size = 3);

/// Adds batch normalisation of the last axis, with a learnt scale and shift, and then `activation`.
/// `ops::batch_norm` says how the running statistics move.
std::string batch_norm(Network& network, const std::string& x, Activation activation = Activation::none);

/// Applies max(x, 0) to each element.
std::string relu(Network& network, const std::string& x);

/// Applies 1 / (1 + exp(-x)) to each element.
std::string sigmoid(Network& network, const std::string& x);

/// Applies the hyperbolic tangent to each element.
std::string tanh(Network& network, const std::string& x);

/// In training, zeroes a share `rate` of the elements and scales up the rest. The choice depends only on the
/// network's seed and the number of the update. With a rate of 0, this returns `x` and adds no operator.
std::string dropout(Network& network, const std::string& x, double rate);

/// Picks the rows of `x` whose indices are in the int32 variable `rows`, as an embedding lookup does. The
/// index -1 gives zeros.
std::string gather_rows(Network& network, const std::string& x, const std::string& rows);

/// Applies a softmax along the last axis.
std::string softmax(Network& network, const std::string& x);

/// Joins variables along their last axis.
std::string concat(Network& network, const std::vector<std::string>& parts);

/// Takes the largest value in each window of images [batch, height, width, channels]. Windows do not overlap,
/// and the output's size is rounded up.
std::string max_pool(Network& network, const std::string& x, ops::Window window = {});

/// Turns images [batch, height, width, channels] into sequences [batch, width, channels * height], with a
/// frame for each column.
std::string columns_to_frames(Network& network, const std::string& x);

/// The settings of `layers::gru`.
struct GruOptions {
  int hidden = 128;      ///< The number of units.
  bool reverse = false;  ///< Runs from the last frame to the first.
  /// Makes the candidate a tanh instead of a ReLU, so that the state cannot grow along a long sequence.
  bool bounded = false;
};

/// Adds a GRU with its input projection, from [batch, frames, features] to [batch, frames, hidden].
std::string gru(Network& network, const std::string& x, const GruOptions& options);

/// The settings of `layers::dense`.
struct DenseOptions {
  std::string name;            ///< The layer's name; by default `__fc_layer_0__`, `__fc_layer_1__` and so on.
  bool start_at_zero = false;  ///< Starts the weights at 0 instead of at random.
  Activation activation = Activation::none;
};

/// Adds a fully connected layer of `size` units. Each input is multiplied by a matrix of its own along its
/// last axis, and the products and a bias are summed. An input may be one of the network's sparse inputs.
std::string dense(Network& network, const std::vector<std::string>& inputs, int size,
                  const DenseOptions& options = {});

/// Adds the CTC loss of `logits`, [batch, frames, classes], whose last class is the blank. It declares the
/// network's ragged int32 input `labels`. A sample whose label cannot fit the frames is left out of the cost.
/// `per_frame` divides the gradient by the number of frames.
Loss ctc(Network& network, const std::string& logits, const std::string& labels, bool per_frame = true);

/// Adds the cross-entropy of `probabilities`, [batch, classes]. It declares the network's int32 input
/// `labels`, which has each sample's class.
Loss cross_entropy(Network& network, const std::string& probabilities, const std::string& labels);

/// Adds the log loss of one logit per sample. It declares the network's float32 input `targets`, in which a
/// value over 0.5 is the positive class.
Loss logistic_loss(Network& network, const std::string& logits, const std::string& targets);

/// Adds the squared error of one value per sample. It declares the network's float32 input `targets`.
Loss squared_error(Network& network, const std::string& x, const std::string& targets);

}  // namespace millstream::layers
