#pragma once

#include <utility>

#include "millstream/pipeline/detail/rewrites.hpp"

namespace millstream::detail {

/// Left by a map that also writes its slots' tags, which a cache would not bring back. A cache goes around
/// the chain that the map replaced instead.
struct PlainForCache : Offer {
  explicit PlainForCache(Chain plain) : plain(std::move(plain)) {}

  Chain plain;
};

}  // namespace millstream::detail
