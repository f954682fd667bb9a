#pragma once

#include <string>

#include "millstream/model/network.hpp"

// What a network holds, as text and in PaddlePaddle's formats.
namespace millstream {

/// A line for each parameter, with the mean and deviation that it was set to start from.
std::string initialization_report(const Network& network);

/// A line for each parameter, with the mean size and the extremes of its values and of its gradient in the
/// last training step. A static parameter's gradient reads 0.
std::string parameter_statistics(const Network& network);

/// A line for each step along the first axis, of comma-separated values with four decimals.
std::string matrix_text(const Tensor& values);

/// The inputs, parameters and operators that `output` needs.
std::string topology_json(const Network& network, const std::string& output);

/// The same as PaddlePaddle's binary ModelConfig. Throws an Error unless it is a chain of dense layers.
std::string paddle_topology(const Network& network, const std::string& output);

}  // namespace millstream
