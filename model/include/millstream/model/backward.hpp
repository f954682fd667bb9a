#pragma once

#include <set>
#include <string>

#include "millstream/model/operator.hpp"

namespace millstream {

/// The name of the variable that holds the gradient of `variable`, which is `<variable>@GRAD`.
std::string gradient_name(const std::string& variable);

/// Generates the backward net of `forward`. Given the gradient of `loss`, that net computes the gradient of
/// every variable that the loss depends on, except those in `no_gradient`. Run it after `forward` has run as
/// a training step. No variable may be written twice in `forward`.
///
/// `Network::set_loss` calls this function for you.
Net backward_net(const Net& forward, const std::string& loss, std::set<std::string> no_gradient);

}  // namespace millstream
