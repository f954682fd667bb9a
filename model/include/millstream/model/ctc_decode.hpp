#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "millstream/pipeline/tensor.hpp"

namespace millstream {

/// The text that CTC decoding has found for one sample.
struct CtcReading {
  std::vector<std::int32_t> ids;  ///< The symbols' ids, without blanks.
  double probability = 0;         ///< The text's probability, summed over all its alignments with the frames.
};

/// Decodes each sample of `logits`, which are [batch, frames, classes] on the CPU, with the blank as the last
/// class. `beam` is from 1 to 1000.
///
/// A beam of 1 is greedy: it takes the best class of each frame (the lowest on ties), merges equal neighbours
/// and removes the blanks. A wider beam is a prefix beam search, which keeps `beam` texts from frame to
/// frame, and extends them by each frame's `beam` + 1 likeliest symbols.
std::vector<CtcReading> ctc_decode(const Tensor& logits, int beam = 1);

/// Decodes each sample of `logits` as the likeliest of `words`, which are lists of ids and must be sorted.
/// The logits are [batch, frames, classes] on the CPU, with the blank as the last class.
///
/// The search is exact, and so needs no beam. If no word fits the frames, the reading is empty and has a
/// probability of 0.
std::vector<CtcReading> ctc_decode(const Tensor& logits, std::span<const std::vector<std::int32_t>> words);

}  // namespace millstream
