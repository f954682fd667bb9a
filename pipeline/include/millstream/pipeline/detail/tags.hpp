#pragma once

#include <cstdint>
#include <span>

#include "millstream/pipeline/slot.hpp"

// The tags of slots that are made from other slots. Each keeps the errors of skipped samples on their way to
// the consumer, exactly once.
namespace millstream::detail {

/// For a group of `rows`, which also reports the failed slots `aside`. It fails with the first error, or if
/// `skipping`, only when no row is sound.
Tag group_tag(std::span<const Tag* const> rows, std::span<const Tag> aside, bool skipping);
/// For one sample made of `parts`. It fails if any of them has.
Tag joined_tag(std::span<const Tag* const> parts);
Tag child_tag(const Tag& parent, std::uint64_t index);

/// Throws the error of a slot that skipping cannot pass over: a whole batch has failed, not one sample.
void expect_skippable(const Tag& tag);

}  // namespace millstream::detail
