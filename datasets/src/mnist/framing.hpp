#pragma once

#include "millstream/datasets/mnist.hpp"

namespace millstream::detail {

/// The strictest framing that a grey image already has.
Framing framing_of(const Image& image);

}  // namespace millstream::detail
