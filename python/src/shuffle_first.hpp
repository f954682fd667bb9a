#pragma once

#include <cstddef>
#include <functional>

#include "binding.hpp"
#include "millstream/pipeline/detail/rewrites.hpp"

namespace millstream::python {

/// A source's offer to shuffle its samples before they become records, which take several times the memory.
struct ShuffleFirst final : detail::Offer {
  std::function<Records(std::size_t size)> shuffled;
};

}  // namespace millstream::python
