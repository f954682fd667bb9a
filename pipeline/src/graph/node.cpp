#include "millstream/pipeline/detail/node.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "millstream/pipeline/detail/boxed.hpp"

namespace millstream::detail {
namespace {

std::uint64_t hash_text(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

void add_former_stages(const Node& last, FormerStages& stages) {
  if (!last.former_version.empty()) stages.emplace(last.name, last.former_version);
  for (const Chain& input : last.inputs) add_former_stages(*input, stages);
}

}  // namespace

std::string shortest(double number) { return fmt::format("{}", number); }

void add_setting(std::string& version, std::string_view text) { version.append(1, ' ').append(text); }
void add_setting(std::string& version, std::int64_t number) { add_setting(version, std::to_string(number)); }

std::shared_ptr<const void> own(const void* object, void (*destroy)(const void*)) {
  return {object, destroy};
}

void KeyMaker::bytes(const void* from, std::size_t size) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(from, size, key.low);
  key.low = hash.low64;
  key.high = derived(key.high, hash.high64);
}

void KeyMaker::refer(std::uint64_t state) { key.state = derived(key.state, state); }

Chain map_chain(Node&& node, const Chain& input, std::shared_ptr<const void> body,
                std::shared_ptr<Chunk> (*apply)(const void*, const std::string&, Chunk&, MapCall&)) {
  node.inputs = {input};
  node.apply = [name = node.name, body = std::move(body), apply](const std::shared_ptr<Chunk>& chunk,
                                                                 MapCall& call) {
    return apply(body.get(), name, *chunk, call);
  };
  return std::make_shared<const Node>(std::move(node));
}

Chain sequence_chain(Node&& node, std::shared_ptr<const void> body,
                     Machine (*start)(const void*, Context&, std::span<Port>)) {
  node.start = [body = std::move(body), start](Context& context, std::span<Port> ports) {
    return start(body.get(), context, ports);
  };
  return std::make_shared<const Node>(std::move(node));
}

void add_input(Node& node, const Chain& input) { node.inputs.push_back(input); }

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

Chain with_former_version(const Chain& chain, std::string version) {
  auto copy = std::make_shared<Node>(*chain);
  copy->former_version = std::move(version);
  return copy;
}

std::optional<FormerStages> stages_as_hashed(const Node& last, std::uint64_t hash) {
  FormerStages candidates;
  add_former_stages(last, candidates);
  // It tries every choice among them. Past this many, some are chosen together.
  constexpr std::size_t most_apart = 12;
  for (std::size_t choice = 0; choice >> std::min(candidates.size(), most_apart) == 0; ++choice) {
    FormerStages chosen;
    for (std::size_t i = 0; const auto& stage : candidates) {
      if ((choice >> (i++ % most_apart) & 1U) != 0) chosen.insert(stage);
    }
    if (hash_stages(last, chosen) == hash) return chosen;
  }
  return std::nullopt;
}

std::uint64_t hash_stages(const Node& last, const FormerStages& former) {
  if (last.transparent) return hash_stages(*last.inputs.front(), former);
  const std::string& version =
      former.contains({last.name, last.former_version}) ? last.former_version : last.version;
  std::uint64_t hash = Random({hash_text(last.name), hash_text(version), last.random ? 1U : 0U}).bits();
  for (const Chain& input : last.inputs) hash = derived(hash, hash_stages(*input, former));
  return hash;
}

std::uint64_t hash_data(const Node& last, const RunFingerprints& of_run) {
  if (last.inputs.size() == 1) return hash_data(*last.inputs.front(), of_run);
  Fingerprint fingerprint = of_run.find(last);
  if (!fingerprint) fingerprint = last.fingerprint;
  std::uint64_t hash = fingerprint ? fingerprint() : 0;
  for (const Chain& input : last.inputs) hash = derived(hash, hash_data(*input, of_run));
  return hash;
}

std::string probe_data(const Node& last) {
  std::string probes = last.probes ? last.probes() : "";
  for (const Chain& input : last.inputs) probes += probe_data(*input);
  return probes;
}

}  // namespace millstream::detail
