#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "millstream/pipeline/tensor.hpp"
#include "millstream/tasks/json.hpp"

// PaddlePaddle's files hold no settings, but the weights of some of its programs tell them. Each function
// here is defined in its model's folder, and gives that model's settings if these are its parameters.
namespace millstream::detail {

using ParameterShapes = std::map<std::string, Shape>;

std::optional<Json> paddle_mlp_settings(ParameterShapes shapes);
std::optional<Json> paddle_ctr_settings(ParameterShapes shapes);

inline constexpr std::array paddle_models{paddle_mlp_settings, paddle_ctr_settings};

}  // namespace millstream::detail
