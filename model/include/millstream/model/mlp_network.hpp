#pragma once

#include <string>
#include <vector>

#include "millstream/model/network.hpp"

// Classifiers of the float column "pixel", scored against the int32 column "label". Each function returns
// the name of the probabilities, [batch, classes].
namespace millstream {

struct MlpSizes {
  int inputs = 784;
  std::vector<int> hidden = {128, 64};
  int classes = 10;
};

/// Dense ReLU layers and a softmax.
std::string build_mlp_network(Network& network, const MlpSizes& sizes = {});

/// Sigmoid layers and a softmax, put together operator by operator. Biases learn at a tenth of the rate.
std::string build_mlp_graph(Network& network, const MlpSizes& sizes = {.hidden = {100, 100}});

}  // namespace millstream
