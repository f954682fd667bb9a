#include "millstream/pipeline/detail/node.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <utility>

namespace millstream::detail {
namespace {

std::uint64_t hash_text(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

}  // namespace

std::string shortest(double number) { return fmt::format("{}", number); }

void KeyMaker::bytes(const void* from, std::size_t size) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(from, size, key.low);
  key.low = hash.low64;
  key.high = derived(key.high, hash.high64);
}

void KeyMaker::refer(std::uint64_t state) { key.state = derived(key.state, state); }

Node node_for(StageOptions options) {
  return {std::move(options.name), std::move(options.version), options.blocking};
}

const Node& last_effective(const Chain& chain) {
  return chain->transparent ? last_effective(chain->inputs.front()) : *chain;
}

Chain rebased(const Chain& chain, const Node& old, Chain replacement) {
  if (chain.get() == &old) return replacement;
  auto copy = std::make_shared<Node>(*chain);
  copy->inputs = {rebased(chain->inputs.front(), old, std::move(replacement))};
  return copy;
}

std::uint64_t hash_stages(const Node& last) {
  if (last.transparent) return hash_stages(*last.inputs.front());
  std::uint64_t hash = Random({hash_text(last.name), hash_text(last.version), last.random ? 1U : 0U}).bits();
  for (const Chain& input : last.inputs) hash = derived(hash, hash_stages(*input));
  return hash;
}

std::uint64_t hash_data(const Node& last) {
  if (last.inputs.size() == 1) return hash_data(*last.inputs.front());
  std::uint64_t hash = last.fingerprint ? last.fingerprint() : 0;
  for (const Chain& input : last.inputs) hash = derived(hash, hash_data(*input));
  return hash;
}

}  // namespace millstream::detail
