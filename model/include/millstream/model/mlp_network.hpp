#pragma once

#include <string>
#include <vector>

#include "millstream/model/network.hpp"

namespace millstream {

/// The sizes of a multilayer perceptron's layers.
struct MlpSizes {
  int inputs = 784;                     ///< The number of values in one sample.
  std::vector<int> hidden = {128, 64};  ///< The units of each hidden layer.
  int classes = 10;                     ///< At least 2.
};

/// Builds a classifier of dense ReLU layers and a softmax. It takes the float32 column "pixel", and its loss
/// is the cross-entropy against the int32 column "label". Returns the name of the probabilities,
/// [batch, classes].
std::string build_mlp_network(Network& network, const MlpSizes& sizes = {});

/// Builds a classifier of dense sigmoid layers and a softmax, from single operators instead of layer calls.
/// Parameters start uniform within 0.5 of 0, and biases learn at a tenth of the rate.
///
/// The network takes the float32 column "pixel", and its loss is the cross-entropy against the int32 column
/// "label". Returns the name of the probabilities, [batch, classes].
std::string build_mlp_graph(Network& network, const MlpSizes& sizes = {.hidden = {100, 100}});

}  // namespace millstream
