#include "millstream/pipeline/detail/rewrites.hpp"

#include <utility>

#include "millstream/pipeline/detail/node.hpp"

namespace millstream::detail {

Chain with_offer(const Chain& chain, std::shared_ptr<const Offer> offer) {
  const auto copy = std::make_shared<Node>(*chain);
  copy->offer = std::move(offer);
  return copy;
}

const Offer* offer_of(const Chain& chain) { return chain->offer.get(); }

const Identity& identity_of(const Chain& chain) { return chain->identity; }

Chain with_identity(const Chain& chain, const Identity& identity) {
  const auto copy = std::make_shared<Node>(*chain);
  copy->identity = identity;
  return copy;
}

Chain with_alias_in_0_1(const Chain& chain, const Identity& alias) {
  return with_identity(chain, chain->identity.with_alias(Identity::release_0_1, alias));
}

Chain renamed(const Chain& chain, std::string name) {
  const auto copy = std::make_shared<Node>(*chain);
  copy->name = std::move(name);
  return copy;
}

const Chain& without_transparent(const Chain& chain) {
  const Chain* last = &chain;
  while ((*last)->is_transparent()) last = &(*last)->inputs.front();
  return *last;
}

Chain rebased(const Chain& chain, const Node& old, Chain replacement) {
  if (chain.get() == &old) return replacement;
  const auto copy = std::make_shared<Node>(*chain);
  copy->inputs = {rebased(chain->inputs.front(), old, std::move(replacement))};
  return copy;
}

}  // namespace millstream::detail
