#pragma once

#include <string>
#include <string_view>

#include "millstream/model/network.hpp"

// PaddlePaddle v2 stores a parameter as two members: its values, and a ParameterConfig protobuf.
namespace millstream::detail {

std::string encode_values(const Tensor& values);
std::string encode_description(const Parameter& parameter);

/// Throws an Error unless the two members are sound and fit `parameter`.
Tensor decode_parameter(const Parameter& parameter, std::string_view values, std::string_view description);

}  // namespace millstream::detail
