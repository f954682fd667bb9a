#pragma once

#include <cstdint>
#include <vector>

#include "millstream/pipeline/tensor.hpp"

namespace millstream {

/// Reads each sample of logits [batch, frames, classes] greedily: the best class of each frame, the
/// lowest on ties, with equal neighbours merged and then the blank, the last class, removed.
std::vector<std::vector<std::int32_t>> ctc_decode(const Tensor& logits);

}  // namespace millstream
