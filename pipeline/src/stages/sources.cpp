#include "millstream/pipeline/sources.hpp"

#include <numeric>

#include "millstream/pipeline/detail/node.hpp"
#include "millstream/pipeline/detail/rewrites.hpp"
#include "millstream/pipeline/shuffle.hpp"
#include "stages/take_out.hpp"

namespace millstream::detail {

Permutation::Permutation(std::uint64_t count, const Context& context)
    : reservation_(context.reserve(count)), random_(context.random()) {
  reservation_.cover(std::min(count, endless / 64) * sizeof count, count);
  left_.resize(count);
  std::iota(left_.begin(), left_.end(), 0);
  for (auto passed = std::min(count, context.window.first); passed > 0; --passed) next();
}

std::optional<std::uint64_t> Permutation::next() {
  if (left_.empty()) return std::nullopt;
  return take_out(left_, random_.below(left_.size()));
}

Reader<std::int64_t> indices(std::int64_t count, SourceOptions options) {
  require(count >= 0, "the count of a range must not be negative");
  options.fingerprint = [count, data = options.fingerprint] { return derived(count, data ? data() : 0); };
  return indexable<std::int64_t>(count, options,
                                 [](std::uint64_t index) { return static_cast<std::int64_t>(index); });
}

Chain shuffled_at_source(const Chain& chain, const NodeHead& shuffle) {
  const Node* first = chain.get();
  while (first->apply() != nullptr && !first->random) first = first->inputs.front().get();
  const auto* source = first->as<SourceNode>();
  if (source == nullptr || !source->start_shuffled || first->random) return nullptr;
  const auto shuffled = std::make_shared<Node>(*first);
  std::get<SourceNode>(shuffled->kind).start = source->start_shuffled;
  shuffled->random = true;
  return with_identity(rebased(chain, *first, shuffled),
                       chain->identity.then_shuffled_at_source({shuffle.name, shuffle.version, true}));
}

}  // namespace millstream::detail
