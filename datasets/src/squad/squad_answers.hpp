#pragma once

#include <nlohmann/json.hpp>

#include "millstream/datasets/squad.hpp"

namespace millstream::detail {

/// Gives `question`, which has its context, the answers of its entry. Those are a list of objects as in
/// SQuAD, or an object of two lists as Hugging Face exports them.
void read_answers(const nlohmann::json& entry, SquadQuestion& question);

}  // namespace millstream::detail
