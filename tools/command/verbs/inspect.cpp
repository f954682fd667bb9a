#include <fmt/format.h>

#include <algorithm>

#include "millstream/pipeline/detail/folder_lock.hpp"
#include "millstream/tasks/model_kind.hpp"
#include "millstream/trainer/diagnostics.hpp"
#include "models.hpp"

namespace millstream::command {
namespace {

void dump_topology(const Checkpoint& checkpoint, const Inspect& flags) {
  const auto describe = [&flags](auto&& model) {
    return (flags.format == "paddle" ? paddle_topology : topology_json)(model.network(), model.output());
  };
  write_output(flags.topology, Output::topology, std::visit(describe, load_model(checkpoint, {})));
}

void dump_matrices(const Checkpoint& checkpoint, const std::filesystem::path& folder) {
  const auto path_of = [&folder](std::string name) {
    std::ranges::replace(name, '/', '_');  // The name is the file's, and must not lead out of the folder.
    return folder / (name + ".txt");
  };
  detail::FolderLock lock(folder);
  for (const Parameter& parameter : checkpoint.parameters())
    expect_replaceable(path_of(parameter.name), Output::matrix);
  for (const Parameter& parameter : checkpoint.parameters()) {
    lock.claim();
    detail::replace_file(path_of(parameter.name), matrix_text(checkpoint.values(parameter)));
  }
}

void add_parameters(const Checkpoint& checkpoint, Report& report) {
  std::vector<Report::Weights> parameters;
  Report::Records rows;
  std::uint64_t count = 0;
  for (const Parameter& parameter : checkpoint.parameters()) {
    const Tensor tensor = checkpoint.values(parameter);
    const auto values = tensor.values<float>();
    count += values.size();
    const auto [low, high] = std::ranges::minmax(values);
    parameters.push_back({parameter.name, parameter.shape, values.front(), values.back(), low, high});
    rows.push_back(
        {{"name", parameter.name},
         {"shape", to_string(parameter.shape)},
         {"values", fmt::format("{:.6f}{}", values.front(),
                                values.size() > 1 ? fmt::format(" ... {:.6f}", values.back()) : "")},
         {"range", fmt::format("{:.6f} to {:.6f}", low, high)}});
  }
  report.add("values", count).add("parameters", std::move(parameters));
  report.tabulate("parameters", {"name", "shape", "values", "range"}, rows);
}

void add_members(const Checkpoint& checkpoint, Report& report) {
  std::vector<Report::Member> members;
  Report::Records rows;
  for (const std::string& name : checkpoint.names()) {
    if (name.ends_with(".protobuf") || checkpoint.contains(name + ".protobuf")) continue;
    members.push_back({name, checkpoint[name].size()});
    rows.push_back({{"name", name}, {"bytes", std::to_string(members.back().bytes)}});
  }
  report.add("members", std::move(members)).tabulate("members", {"name", "bytes"}, rows);
}

}  // namespace

Report run(const Inspect& flags, const Common& /*common*/) {
  const Checkpoint checkpoint = Checkpoint::load(flags.checkpoint);
  const std::string kind = model_kind(checkpoint);
  Report report;
  report.add("model", kind.empty() ? "unknown" : kind)
      .add_digest("weights_digest", weights_digest(checkpoint));
  add_parameters(checkpoint, report);
  add_members(checkpoint, report);
  if (!flags.topology.empty()) dump_topology(checkpoint, flags);
  if (!flags.matrices.empty()) dump_matrices(checkpoint, flags.matrices);
  return report;
}

}  // namespace millstream::command
