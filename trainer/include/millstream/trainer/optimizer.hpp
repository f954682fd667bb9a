#pragma once

#include <cstdint>
#include <functional>
#include <variant>

#include "millstream/model/network.hpp"
#include "millstream/model/operators.hpp"

namespace millstream {

using ops::Adam;
using ops::Momentum;

/// Gradients are summed over the batch, not averaged, so Momentum's rate is a rate per sample.
using Optimizer = std::variant<Adam, Momentum>;

/// One update operator for each parameter that has a gradient. Their state starts at zero.
Net optimizer_net(Network& network, const Optimizer& optimizer);

/// The factor on the learning rate at each update, counted from 1.
using Schedule = std::function<double(std::int64_t update)>;

/// Rises over the first twentieth of `updates`, and then falls to nearly 0 along half a cosine.
Schedule cosine_schedule(std::int64_t updates);

}  // namespace millstream
