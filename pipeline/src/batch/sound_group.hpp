#pragma once

#include <cstdint>
#include <span>

#include "millstream/pipeline/slot.hpp"

namespace millstream::detail {

/// What `group_tag` gives for sound slots without notes, whose ids are their lines less one.
Tag sound_group_tag(std::span<const Origin> rows, std::uint64_t round);

}  // namespace millstream::detail
