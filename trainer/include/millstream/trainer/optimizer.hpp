#pragma once

#include <variant>

#include "millstream/model/network.hpp"
#include "millstream/model/operators.hpp"

namespace millstream {

using ops::AdaGrad;
using ops::Adam;
using ops::Momentum;
using ops::Restraints;
using ops::Sgd;

/// Gradients are summed over the batch, not averaged, so the rates of Sgd and Momentum are per sample.
using Optimizer = std::variant<Adam, Momentum, AdaGrad, Sgd>;

/// One update operator for each parameter that has a gradient. Their state starts at zero. Without L2, Sgd
/// and AdaGrad visit only the rows that a sparse input touched; otherwise every row must move.
Net optimizer_net(Network& network, const Optimizer& optimizer, const Restraints& restraints = {});

}  // namespace millstream
