#pragma once

#include <set>
#include <string>

#include "millstream/model/operator.hpp"

namespace millstream {

/// "<variable>@GRAD"
std::string gradient_name(const std::string& variable);

/// Generates the net that, given the gradient of `loss`, computes that of every variable behind it but
/// those in `no_gradient`. It runs after `forward` has run as a training step. No variable may be
/// written twice in `forward`.
Net backward_net(const Net& forward, const std::string& loss, std::set<std::string> no_gradient);

}  // namespace millstream
