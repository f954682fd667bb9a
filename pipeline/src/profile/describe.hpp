#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "millstream/pipeline/detail/node.hpp"
#include "millstream/pipeline/profile.hpp"

namespace millstream::detail {

/// Fills in what the last of `stages` owes to its `node` and to the stages before it. `length` is that of the
/// stream of its lane, or 0 if that has not ended.
void describe_last(std::span<StageProfile> stages, const Node& node, std::uint64_t length);

/// The first of the stages whose results come to the one at `last`.
std::size_t start_of_branch(std::span<const StageProfile> stages, std::size_t last);

}  // namespace millstream::detail
