#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "millstream/pipeline/tensor.hpp"

// Each function reads the samples of logits [batch, frames, classes], whose last class is the blank.
namespace millstream {

struct CtcReading {
  std::vector<std::int32_t> ids;
  /// The sum over every path that spells them.
  double probability = 0;
};

/// A beam of 1 is greedy: the best class of each frame, the lowest on ties, with equal neighbours merged and
/// then blanks removed. A wider one is a prefix beam search, which keeps that many texts from frame to frame.
std::vector<CtcReading> ctc_decode(const Tensor& logits, int beam = 1);

/// The likeliest of `words`, which must be sorted. The search is exact, and so needs no beam. If no word fits
/// the frames, the reading is empty and has a probability of 0.
std::vector<CtcReading> ctc_decode(const Tensor& logits, std::span<const std::vector<std::int32_t>> words);

}  // namespace millstream
