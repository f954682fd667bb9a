#pragma once

#include <string>
#include <vector>

#include "millstream/model/network.hpp"
#include "millstream/model/operators.hpp"

/// Each layer adds its parameters and operators to a network, and returns its output's name. Parameters
/// have PaddlePaddle's names and initial values. operators.hpp has the arithmetic.
namespace millstream::layers {

/// What follows a layer, in the same pass over memory where an operator can do both.
using Activation = millstream::Activation;

/// uint8 pixels, as floats from 0 to 1.
std::string unit_range(Network& network, const std::string& pixels);
std::string convolution(Network& network, const std::string& x, int filters, int size = 3);
std::string batch_norm(Network& network, const std::string& x, Activation activation = Activation::none);
std::string relu(Network& network, const std::string& x);
std::string sigmoid(Network& network, const std::string& x);
std::string tanh(Network& network, const std::string& x);
/// With a rate of 0, it adds nothing.
std::string dropout(Network& network, const std::string& x, double rate);
std::string gather_rows(Network& network, const std::string& x, const std::string& rows);
std::string softmax(Network& network, const std::string& x);
std::string concat(Network& network, const std::vector<std::string>& parts);
std::string max_pool(Network& network, const std::string& x, ops::Window window = {});
std::string columns_to_frames(Network& network, const std::string& x);

struct GruOptions {
  int hidden = 128;
  bool reverse = false;
  bool bounded = false;  ///< The candidate is a tanh, so that the state cannot grow along a long sequence.
};

/// With its input projection.
std::string gru(Network& network, const std::string& x, const GruOptions& options);

struct DenseOptions {
  std::string name;  ///< By default "__fc_layer_0__", and so on.
  bool start_at_zero = false;
  Activation activation = Activation::none;
};

/// Each input times a matrix of its own, summed, plus a bias. A network's sparse input may be among them.
std::string dense(Network& network, const std::vector<std::string>& inputs, int size,
                  const DenseOptions& options = {});

/// Declares the ragged input `labels` and scores `logits` against it. `per_frame` divides the gradient by the
/// number of frames.
Loss ctc(Network& network, const std::string& logits, const std::string& labels, bool per_frame = true);
/// Declares the int32 input `labels`, and scores `probabilities` against it.
Loss cross_entropy(Network& network, const std::string& probabilities, const std::string& labels);
// These declare the float input `targets`, of one number per sample.
Loss logistic_loss(Network& network, const std::string& logits, const std::string& targets);
Loss squared_error(Network& network, const std::string& x, const std::string& targets);

}  // namespace millstream::layers
