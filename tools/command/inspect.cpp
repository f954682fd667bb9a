#include <fmt/format.h>

#include <algorithm>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/tasks/model_kind.hpp"
#include "millstream/trainer/diagnostics.hpp"
#include "models.hpp"

namespace millstream::command {
namespace {

void dump_topology(const Checkpoint& checkpoint, const Inspect& flags) {
  const auto describe = [&flags](auto&& model) {
    return (flags.format == "paddle" ? paddle_topology : topology_json)(model.network(), model.output());
  };
  std::error_code absent;
  if (std::filesystem::equivalent(flags.topology, flags.checkpoint, absent))
    throw Error({flags.topology}, {}, "the topology would replace the checkpoint");
  refuse_to_replace_a_checkpoint(flags.topology);
  detail::replace_file(flags.topology, std::visit(describe, load_model(checkpoint, {})));
}

void dump_matrices(const Checkpoint& checkpoint, const std::filesystem::path& folder) {
  for (const Parameter& parameter : checkpoint.parameters()) {
    std::string name = parameter.name;
    std::ranges::replace(name, '/', '_');  // The name is the file's, and must not lead out of the folder.
    detail::replace_file(folder / (name + ".txt"), matrix_text(checkpoint.values(parameter)));
  }
}

}  // namespace

Report run(const Inspect& flags, const Common& /*common*/) {
  const Checkpoint checkpoint = Checkpoint::load(flags.checkpoint);
  Report::Records parameters;
  std::uint64_t count = 0;
  for (const Parameter& parameter : checkpoint.parameters()) {
    const Tensor tensor = checkpoint.values(parameter);
    const auto values = tensor.values<float>();
    count += values.size();
    const auto [low, high] = std::ranges::minmax(values);
    parameters.push_back(
        {{"name", parameter.name},
         {"shape", to_string(parameter.shape)},
         {"values", fmt::format("{:.6f}{}", values.front(),
                                values.size() > 1 ? fmt::format(" ... {:.6f}", values.back()) : "")},
         {"range", fmt::format("{:.6f} to {:.6f}", low, high)}});
  }
  Report::Records members;
  for (const std::string& name : checkpoint.names()) {
    if (!name.ends_with(".protobuf") && !checkpoint.contains(name + ".protobuf"))
      members.push_back({{"name", name}, {"bytes", std::to_string(checkpoint[name].size())}});
  }

  if (!flags.topology.empty()) dump_topology(checkpoint, flags);
  if (!flags.matrices.empty()) dump_matrices(checkpoint, flags.matrices);
  const std::string kind = model_kind(checkpoint);
  Report report;
  report.add("model", kind.empty() ? "unknown" : kind)
      .add_digest("weights_digest", weights_digest(checkpoint));
  report.add("values", count);
  report.add_table("parameters", {"name", "shape", "values", "range"}, std::move(parameters));
  return report.add_table("members", {"name", "bytes"}, std::move(members));
}

}  // namespace millstream::command
