#include "millstream/pipeline/detail/node.hpp"

#include <utility>

#include "millstream/pipeline/detail/boxed.hpp"

namespace millstream::detail {
namespace {

Start unbound(BoundStart start) {
  return [start = std::move(start)](Context& context, std::span<Port> ports) {
    return start.call(start.body.get(), context, ports);
  };
}

Identity::Step step_of(const NodeHead& head) { return {head.name, head.version, head.random}; }

}  // namespace

std::shared_ptr<const void> own(const void* object, void (*destroy)(const void*)) {
  return {object, destroy};
}

Chain source_chain(NodeHead&& head, SourceNode&& source, BoundStart start) {
  source.start = unbound(std::move(start));
  const Identity identity(step_of(head), source.data);
  return std::make_shared<const Node>(Node{std::move(head), std::move(source), {}, identity});
}

Chain sequence_chain(NodeHead&& head, SequenceNode&& sequence, std::span<const Chain> inputs,
                     BoundStart start) {
  sequence.start = unbound(std::move(start));
  std::vector<Identity> meanings;
  for (const Chain& input : inputs) meanings.push_back(input->identity);
  const Identity identity(step_of(head), std::move(meanings));
  return std::make_shared<const Node>(
      Node{std::move(head), std::move(sequence), {inputs.begin(), inputs.end()}, identity});
}

Chain map_chain(NodeHead&& head, MapNode&& map, const Chain& input, BoundApply apply) {
  map.apply = [name = head.name, apply = std::move(apply)](const std::shared_ptr<Chunk>& chunk,
                                                           MapCall& call) {
    return apply.call(apply.body.get(), name, *chunk, call);
  };
  const Identity identity = map.transparent ? input->identity : input->identity.then(step_of(head));
  return std::make_shared<const Node>(Node{std::move(head), std::move(map), {input}, identity});
}

const Start* Node::start() const {
  if (const auto* source = as<SourceNode>()) return &source->start;
  const auto* sequence = as<SequenceNode>();
  return sequence != nullptr ? &sequence->start : nullptr;
}

const Apply* Node::apply() const {
  if (const auto* map = as<MapNode>()) return &map->apply;
  const auto* cache = as<CacheNode>();
  return cache != nullptr ? &cache->apply : nullptr;
}

bool Node::seeks() const {
  if (const auto* source = as<SourceNode>()) return source->seeks;
  const auto* sequence = as<SequenceNode>();
  return sequence != nullptr && sequence->seeks;
}

bool Node::keeps_samples() const {
  if (const auto* source = as<SourceNode>()) return source->keeps_samples;
  const auto* sequence = as<SequenceNode>();
  return sequence != nullptr && sequence->keeps_samples;
}

bool Node::divides() const {
  const auto* sequence = as<SequenceNode>();
  return sequence != nullptr && sequence->divides;
}

bool Node::is_transparent() const {
  const auto* map = as<MapNode>();
  return map != nullptr ? map->transparent : as<CacheNode>() != nullptr;
}

}  // namespace millstream::detail
