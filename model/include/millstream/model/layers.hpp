#pragma once

#include <string>
#include <vector>

#include "millstream/model/network.hpp"
#include "millstream/model/operators.hpp"

/// Each layer adds its parameters and operators to a network, and returns its output's name. Parameters
/// have PaddlePaddle's names and initial values. operators.hpp has the arithmetic.
namespace millstream::layers {

/// uint8 pixels, as floats from 0 to 1.
std::string unit_range(Network& network, const std::string& pixels);
std::string convolution(Network& network, const std::string& x, int filters, int size = 3);
std::string batch_norm(Network& network, const std::string& x);
std::string relu(Network& network, const std::string& x);
std::string max_pool(Network& network, const std::string& x, ops::Window window = {});
std::string columns_to_frames(Network& network, const std::string& x);

struct GruOptions {
  int hidden = 128;
  bool reverse = false;
};

/// With its input projection.
std::string gru(Network& network, const std::string& x, const GruOptions& options);
/// Each input times a matrix of its own, summed, plus a bias.
std::string dense(Network& network, const std::vector<std::string>& inputs, int size);
/// Declares the ragged input `labels` and scores `logits` against it.
Loss ctc(Network& network, const std::string& logits, const std::string& labels);

}  // namespace millstream::layers
