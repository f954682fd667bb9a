#pragma once

#include <string>

#include "millstream/trainer/checkpoint.hpp"

namespace millstream {

/// The name of the checkpoint's model, as `train` takes it; or empty, for weights of no known model. Some of
/// PaddlePaddle's own files are known by their parameters.
std::string model_kind(const Checkpoint& checkpoint);

}  // namespace millstream
