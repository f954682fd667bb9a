#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "millstream/pipeline/detail/rewrites.hpp"

namespace millstream::detail {

/// The offer of a source that carries out `shuffle()` itself, and has a faster way to make its batches.
struct BatchOffer final : Offer {
  /// Stands in for `input | batch(size)`, where `input` holds this offer. It may be empty.
  std::function<Chain(const Chain& input, std::size_t size, bool drop_last)> batches;
  std::uint64_t samples = 0;
};

}  // namespace millstream::detail
