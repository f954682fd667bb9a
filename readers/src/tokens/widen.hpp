#pragma once

#include <cstdint>
#include <span>

#include "millstream/pipeline/dtype.hpp"

namespace millstream::detail {

bool is_token_type(DType dtype);

/// Fills `ids` with the integers at `stored`, which need not be aligned. Their type must be a token's.
void widen_tokens(const void* stored, DType dtype, std::span<std::int64_t> ids);

}  // namespace millstream::detail
