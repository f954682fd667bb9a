#include <fmt/format.h>

#include <algorithm>

#include "millstream/pipeline/detail/folder_lock.hpp"
#include "millstream/tasks/model_kind.hpp"
#include "millstream/trainer/diagnostics.hpp"
#include "uses.hpp"
#include "verbs.hpp"

namespace millstream::command {
namespace {

struct Inspect {
  std::string checkpoint;
  std::string topology;
  std::string format = "json";
  std::string matrices;
};

void dump_topology(const Predictor& model, const Inspect& flags) {
  write_output(flags.topology, outputs::topology,
               (flags.format == "paddle" ? paddle_topology : topology_json)(model.network, model.output));
}

void dump_matrices(const Checkpoint& checkpoint, const std::filesystem::path& folder) {
  const auto path_of = [&folder](std::string name) {
    std::ranges::replace(name, '/', '_');  // The name is the file's, and must not lead out of the folder.
    return folder / (name + ".txt");
  };
  detail::FolderLock lock(folder);
  for (const Parameter& parameter : checkpoint.parameters())
    expect_replaceable(path_of(parameter.name), outputs::matrix);
  for (const Parameter& parameter : checkpoint.parameters()) {
    lock.claim();
    detail::replace_file(path_of(parameter.name), matrix_text(checkpoint.values(parameter)));
  }
}

void add_parameters(const Checkpoint& checkpoint, Report& report) {
  std::vector<Json> parameters;
  Report::Rows rows;
  std::uint64_t count = 0;
  for (const Parameter& parameter : checkpoint.parameters()) {
    const Tensor tensor = checkpoint.values(parameter);
    const auto values = tensor.values<float>();
    count += values.size();
    const auto [low, high] = std::ranges::minmax(values);
    parameters.push_back({{"name", parameter.name},
                          {"shape", parameter.shape},
                          {"first", values.front()},
                          {"last", values.back()},
                          {"min", low},
                          {"max", high}});
    rows.push_back(
        {{"name", parameter.name},
         {"shape", to_string(parameter.shape)},
         {"values", fmt::format("{:.6f}{}", values.front(),
                                values.size() > 1 ? fmt::format(" ... {:.6f}", values.back()) : "")},
         {"range", fmt::format("{:.6f} to {:.6f}", low, high)}});
  }
  report.add("values", count).add_json("parameters", parameters);
  report.tabulate("parameters", {"name", "shape", "values", "range"}, rows);
}

void add_members(const Checkpoint& checkpoint, Report& report) {
  std::vector<Json> members;
  Report::Rows rows;
  for (const std::string& name : checkpoint.names()) {
    if (name.ends_with(".protobuf") || checkpoint.contains(name + ".protobuf")) continue;
    const std::size_t bytes = checkpoint[name].size();
    members.push_back({{"name", name}, {"bytes", bytes}});
    rows.push_back({{"name", name}, {"bytes", std::to_string(bytes)}});
  }
  report.add_json("members", members).tabulate("members", {"name", "bytes"}, rows);
}

Report run(const Inspect& flags, const std::vector<Model>& models) {
  const Checkpoint checkpoint = Checkpoint::load(flags.checkpoint);
  const std::string kind = model_kind(checkpoint);
  Report report;
  report.add("model", kind.empty() ? "unknown" : kind)
      .add_digest("weights_digest", weights_digest(checkpoint));
  add_parameters(checkpoint, report);
  add_members(checkpoint, report);
  if (!flags.topology.empty()) dump_topology(model_of(checkpoint, models).predictor(checkpoint), flags);
  if (!flags.matrices.empty()) dump_matrices(checkpoint, flags.matrices);
  return report;
}

}  // namespace

Action declare_inspect(Flags& flags, const std::vector<Model>& models) {
  auto& own = flags.keep<Inspect>();
  flags.describe(
      "It prints each parameter's name, shape and range of values, and the size of every other member. It "
      "also opens PaddlePaddle's checkpoints.");
  flags.add_example("run/latest.tar.gz");
  flags.describe_result(
      "With --json, the result has `model`, `weights_digest`, `values` (the number of weights), `parameters` "
      "and `members`.");
  flags.path("checkpoint", own.checkpoint, "FILE", "Names a checkpoint, such as `run/best.tar.gz`.")
      .required();
  flags.output("--topology,--dump-config", own.topology, outputs::topology,
               "Writes the layers and operators that the model predicts with.");
  flags
      .choice("--format", own.format,
              "Chooses the form of the topology. PaddlePaddle's binary form is only for the MLPs.",
              {"json", "paddle"})
      .needs("--topology");
  flags.output("--matrices", own.matrices, outputs::folder,
               "Writes each parameter into this folder as `NAME.txt`, with a line of comma-separated values "
               "for each row.");
  return [&own, &models](const Common& /*common*/) { return run(own, models); };
}

}  // namespace millstream::command
