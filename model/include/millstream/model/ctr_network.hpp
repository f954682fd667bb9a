#pragma once

#include <cstdint>
#include <string>

#include "millstream/model/network.hpp"

namespace millstream {

/// The variants of the click-through network.
struct CtrArchitecture {
  /// Minimises the squared error of the predicted probability instead of the log loss, so that a click may be
  /// any real number.
  bool regression = false;
  /// Builds the network as PaddlePaddle published it. The wide weights then start at random instead of at 0,
  /// and both scores go through a ReLU, behind which a branch may stop learning.
  bool as_published = false;
};

/// The names of the click-through network's outputs.
struct CtrOutputs {
  std::string logit;        ///< The variable with the logit of a click, [batch, 1].
  std::string probability;  ///< The variable with the probability of a click, [batch, 1].
};

/// Builds a wide and deep network that predicts the float32 column "click", and its loss.
///
/// - The deep branch takes the sparse column "dnn_input", of width `deep_width`. It sums a row of 128 weights
///   for each index and applies a tanh. Dense ReLU layers of 64 and 32 units then give one score.
/// - The wide branch takes the sparse column "lr_input", of width `wide_width`. Its score is the sum of each
///   value times a weight for its index.
/// - The probability is the sigmoid of a weighted sum of the two scores. The log loss is computed from the
///   logit.
CtrOutputs build_ctr_network(Network& network, std::int32_t deep_width, std::int32_t wide_width,
                             const CtrArchitecture& architecture = {});

/// Makes a new click-through network predict the click rate of its training data, which has `clicks` in
/// `samples`, for every sample. The two scores are at first simply added to the logit of that rate. Training
/// then starts calibrated, however rare clicks are.
void start_ctr_network_at(Network& network, double clicks, std::uint64_t samples);

}  // namespace millstream
