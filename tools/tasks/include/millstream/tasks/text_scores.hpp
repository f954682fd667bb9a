#pragma once

#include <string_view>

#include "millstream/trainer/scores.hpp"

namespace millstream {

/// Compares a recogniser's reading with its label, as code points after NFC. Summed over samples, the metrics
/// are:
///
/// - "accuracy": the share of images that are read exactly.
/// - "folded_accuracy": the accuracy when only letters and digits count, and case is ignored.
/// - "cer": the edits of symbols that are needed, per symbol of the labels.
/// - "wer": the edits of whole words that are needed, per word of the labels.
Metrics word_scores(std::string_view reading, std::string_view label);

/// Compares a reading with its label by PaddlePaddle's metrics, which weigh every sample alike. Symbols are
/// code points after NFC.
///
/// - "error": the edit distance over the length of the longer text.
/// - "substitution_error", "deletion_error" and "insertion_error": the three parts of "error". Of equally
///   short ways to edit, substitutions are preferred, and then deletions.
/// - "sequence_error": 1 minus the accuracy.
Metrics edit_scores(std::string_view reading, std::string_view label);

}  // namespace millstream
