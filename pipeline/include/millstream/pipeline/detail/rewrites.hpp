#pragma once

#include <memory>
#include <string>

#include "millstream/pipeline/detail/node_kinds.hpp"

// Chains never change, so each of these functions copies the nodes that differ, and shares the others.
namespace millstream::detail {

/// What a stage leaves in its node for a later one, which may then replace both by something faster.
struct Offer {
  virtual ~Offer() = default;
};

Chain with_offer(const Chain& chain, std::shared_ptr<const Offer> offer);
const Offer* offer_of(const Chain& chain);

/// Null unless the last stage has left an offer of this type.
template <class Kind>
const Kind* offered(const Chain& chain) {
  return dynamic_cast<const Kind*>(offer_of(chain));
}

const Identity& identity_of(const Chain& chain);
/// A rewrite ends with this, and gives the identity of what it replaces.
Chain with_identity(const Chain& chain, const Identity& identity);
/// Also opens the positions for which release 0.1 hashed `alias`.
Chain with_alias_in_0_1(const Chain& chain, const Identity& alias);
/// Profiles show the last stage under `name`. Its errors and its identity stay as they are.
Chain renamed(const Chain& chain, std::string name);

/// The chain without the stages at its end that change no byte.
const Chain& without_transparent(const Chain& chain);
/// `chain` with `replacement` in the place of its stage `old`, which only maps may follow.
Chain rebased(const Chain& chain, const Node& old, Chain replacement);

}  // namespace millstream::detail
