#include "profile/describe.hpp"

#include <optional>

namespace millstream::detail {
namespace {

/// The items that all the inputs of the last stage bring in a pass.
std::optional<std::uint64_t> items_of_inputs(std::span<const StageProfile> stages) {
  std::uint64_t sum = 0;
  std::size_t end = stages.size() - 1;
  for (int input = 0; input < stages.back().inputs; ++input) {
    const std::optional<std::uint64_t>& items = stages[end - 1].pass_items;
    if (!items) return std::nullopt;
    sum += *items;
    end = start_of_branch(stages, end - 1);
  }
  return sum;
}

}  // namespace

void describe_last(std::span<StageProfile> stages, const Node& node, std::uint64_t length) {
  StageProfile& stage = stages.back();
  const auto* map = node.as<MapNode>();
  stage.serial = node.start() != nullptr;
  stage.blocking = node.blocking != Blocking::never;
  stage.cacheable = stage.items > 0 && is_cacheable(node);
  stage.inputs = static_cast<int>(node.inputs.size());
  stage.takes_gil = map != nullptr && map->takes_gil;
  stage.names_files = node.makeup.refers;
  // Whatever `take` or `repeat` make of a pass, a cache after them must have room for their inputs' samples.
  const bool passes_on =
      !stage.serial || (stage.inputs > 0 && node.keeps_samples() && node.name != "flatten");
  if (passes_on) {
    stage.pass_items = items_of_inputs(stages);
  } else if (length > 0) {
    stage.pass_items = length;
  }
}

std::size_t start_of_branch(std::span<const StageProfile> stages, std::size_t last) {
  for (int unmet = stages[last].inputs; unmet > 0 && last > 0;) unmet += stages[--last].inputs - 1;
  return last;
}

}  // namespace millstream::detail
