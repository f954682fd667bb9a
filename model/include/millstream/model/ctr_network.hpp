#pragma once

#include <cstdint>
#include <string>

#include "millstream/model/network.hpp"

namespace millstream {

struct CtrArchitecture {
  /// Scores (p - click)^2 in place of the log loss, and so takes any real click.
  bool regression = false;
  /// As PaddlePaddle has it: the wide weights start at random, not at 0, and both scores go through a
  /// ReLU, behind which a branch may stop learning.
  bool as_published = false;
};

struct CtrOutputs {
  std::string logit;        ///< [batch, 1]
  std::string probability;  ///< Its sigmoid.
};

/// Joins a deep network on the sparse column "dnn_input" and a linear model on the sparse column
/// "lr_input", which have these widths. The loss is against the float column "click".
CtrOutputs build_ctr_network(Network& network, std::int32_t deep_width, std::int32_t wide_width,
                             const CtrArchitecture& architecture = {});

/// Makes a new network predict the training data's click rate for every sample, with the two scores simply
/// added to its logit. Training then starts calibrated, however rare clicks are.
void start_ctr_network_at(Network& network, double clicks, std::uint64_t samples);

}  // namespace millstream
