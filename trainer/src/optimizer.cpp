#include "millstream/trainer/optimizer.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "millstream/model/backward.hpp"

namespace millstream {
namespace {

std::string zero_state(Scope& scope, const Parameter& parameter, const char* kind) {
  std::string name = parameter.name + kind;
  Variable& state = scope.create(name);
  state.resize(parameter.shape);
  state.fill(0);
  return name;
}

Operator update(Scope& scope, const Parameter& parameter, const Momentum& settings) {
  return ops::momentum(parameter.name, gradient_name(parameter.name),
                       zero_state(scope, parameter, "@VELOCITY"), settings);
}

Operator update(Scope& scope, const Parameter& parameter, const Adam& settings) {
  return ops::adam(parameter.name, gradient_name(parameter.name), zero_state(scope, parameter, "@MEAN"),
                   zero_state(scope, parameter, "@SQUARE"), settings);
}

}  // namespace

Net optimizer_net(Network& network, const Optimizer& optimizer) {
  detail::require(!network.loss().values.empty(), "a network needs a loss to be trained");
  Net net;
  for (const Parameter& parameter : network.parameters()) {
    if (!network.scope().contains(gradient_name(parameter.name))) continue;
    net.add(std::visit([&](const auto& settings) { return update(network.scope(), parameter, settings); },
                       optimizer));
  }
  return net;
}

Schedule cosine_schedule(std::int64_t updates) {
  detail::require(updates > 0, "cosine_schedule: there must be at least one update");
  return [total = static_cast<double>(updates)](std::int64_t update) {
    const double now = std::min(static_cast<double>(update), total);
    const double peak = std::ceil(total / 20);
    return now <= peak ? now / peak
                       : (1 + std::cos(std::numbers::pi * (now - peak) / (total + 1 - peak))) / 2;
  };
}

}  // namespace millstream
