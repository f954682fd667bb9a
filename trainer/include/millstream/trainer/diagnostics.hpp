#pragma once

#include <string>

#include "millstream/model/network.hpp"

// What a network holds, as text and in PaddlePaddle's formats.
namespace millstream {

/// Returns a line for each parameter, with the mean and deviation from which its initial values were drawn.
std::string initialization_report(const Network& network);

/// Returns a line for each parameter, with the mean absolute value, minimum and maximum of its values and of
/// its gradient in the last training step. The gradient of a parameter that is not trainable reads 0.
std::string parameter_statistics(const Network& network);

/// Formats a float32 tensor as comma-separated values with four decimals, with a line for each index of its
/// first axis. A vector is one line.
std::string matrix_text(const Tensor& values);

/// Describes as JSON the inputs, parameters and operators that the variable `output` depends on.
std::string topology_json(const Network& network, const std::string& output);

/// Describes the layers that the variable `output` depends on as PaddlePaddle's binary `ModelConfig`. Throws
/// an Error unless they are a chain of dense layers.
std::string paddle_topology(const Network& network, const std::string& output);

}  // namespace millstream
