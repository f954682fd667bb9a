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

/// An update rule with its settings; by default, `Adam`. Gradients are summed over the batch and not
/// averaged, so the rates of `Sgd` and `Momentum` are per sample.
using Optimizer = std::variant<Adam, Momentum, AdaGrad, Sgd>;

/// Builds a net with an update operator for each parameter that has a gradient, and adds the optimizer's
/// state to the network's scope, as zeros. `Trainer` calls this function for you.
///
/// For the matrix behind a sparse input, `Sgd` and `AdaGrad` without L2 visit only the rows that the batch
/// touched. The result is the same as for a dense input. With L2 or another optimizer, every row moves in
/// every update, which slows a model with a large table.
Net optimizer_net(Network& network, const Optimizer& optimizer, const Restraints& restraints = {});

}  // namespace millstream
