#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "millstream/pipeline/detail/node_kinds.hpp"

namespace millstream::detail {

struct Offer;

/// One stage of a chain, as the executor runs it.
struct Node : NodeHead {
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&kind);
  }

  /// Null unless it is a source or a sequence.
  const Start* start() const;
  /// Null unless it is a map or an end of a cache.
  const Apply* apply() const;

  // Each of these is false for the kinds that lack it.
  bool seeks() const;
  bool keeps_samples() const;
  bool divides() const;
  bool is_transparent() const;

  std::variant<SourceNode, SequenceNode, MapNode, CacheNode> kind;
  std::vector<Chain> inputs;
  Identity identity;  ///< Of the chain up to here.
  /// For a later stage that knows how to take this one's place.
  std::shared_ptr<const Offer> offer;
};

/// Whether this is a map of single samples that a cache could stand in for, and none does.
bool is_cacheable(const Node& node);

}  // namespace millstream::detail
