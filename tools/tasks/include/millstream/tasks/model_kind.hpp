#pragma once

#include <string>

#include "millstream/trainer/checkpoint.hpp"

namespace millstream {

/// Returns the name of a checkpoint's model as `millstream train` takes it, such as "ocr", or an empty string
/// for weights of no known model. Some of PaddlePaddle's own checkpoints are recognised by their parameters.
std::string model_kind(const Checkpoint& checkpoint);

}  // namespace millstream
