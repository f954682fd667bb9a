#pragma once

#include <string_view>

#include "millstream/trainer/scores.hpp"

// How well a text was read. Symbols are code points, after NFC.
namespace millstream {

/// "accuracy", the share of images read exactly; "folded_accuracy", which looks only at letters and digits
/// and ignores case; "cer", the edits needed per symbol of the labels; and "wer", the edits of whole words
/// needed per word of the labels.
Metrics word_scores(std::string_view reading, std::string_view label);

/// PaddlePaddle's, which weigh every word alike: "error", the edits per symbol of the longer text; its parts
/// "substitution_error", "deletion_error" and "insertion_error"; and "sequence_error", 1 less the accuracy.
Metrics edit_scores(std::string_view reading, std::string_view label);

}  // namespace millstream
