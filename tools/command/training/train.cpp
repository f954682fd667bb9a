#include <filesystem>
#include <optional>

#include "job.hpp"
#include "millstream/tasks/model_kind.hpp"
#include "millstream/trainer/diagnostics.hpp"
#include "models/ocr/lists.hpp"
#include "training.hpp"
#include "verbs/models.hpp"

// Each model's data, as a Job.
namespace millstream::command {
namespace {

namespace fs = std::filesystem;

/// `samples_in(path)` gives what the model's `batches` takes. A bad test sample should not wait for the end
/// of the first pass to be found, so the test data is read once here.
template <class Model, class Samples>
Job job_for(const char* name, Model& model, const Samples& samples_in, const Training& flags,
            const Common& common) {
  Job job{name, model.network(), model.evaluator(),
          [&model](Checkpoint& checkpoint) { model.describe(checkpoint); },
          model.batches(samples_in(flags.train), flags.batch_size, flags.shuffle)};
  job.archive = fs::path(flags.out) / "params_pass_";
  if (flags.test.empty()) return job;
  survey(job.test.emplace(model.batches(samples_in(flags.test), flags.batch_size)), flags.test, common);
  return job;
}

void print_nets(const Network& network, const Net& optimizer) {
  const auto nets = {&network.forward_net(), &network.backward_net(), &optimizer};
  for (const Net* net : nets) log_lines(to_string(*net) + '\n');
  for (const Net* net : nets) log_lines(describe_variables(*net, network.scope()) + '\n');
}

/// Weights are by index, and another encoder gives the indices other meanings.
void expect_same_encoder(const Checkpoint& start, const CtrSettings& settings, const std::string& lines) {
  if (!settings.encoder || model_kind(start) != "ctr") return;
  const std::optional<AvazuEncoder> theirs = Ctr::load(start).settings().encoder;
  if (theirs && theirs->text() != settings.encoder->text())
    throw Error({lines}, {}, "it was prepared with another encoder than that of " + start.file(),
                "give --train the lines that the checkpoint was trained on, or start without --init");
}

}  // namespace

Report run(const TrainMlp& flags, const Common& common) {
  Mlp mlp(flags.model, common.network());
  if (flags.task == "dump_config") {
    write_output(flags.topology, Output::topology, paddle_topology(mlp.network(), mlp.output()));
    return Report().add("topology", flags.topology);
  }

  const Training& training = flags.training;
  expect_data_and_folder(training);
  Job job = job_for(flags.model.graph ? "mlp-graph" : "mlp", mlp, mnist, training, common);
  job.samples = survey(job.train, training.train, common);
  if (flags.model.graph)
    job.announce = [&mlp](const Trainer& trainer) { print_nets(mlp.network(), trainer.optimizer_net()); };
  return train(job, training, common);
}

Report run(const TrainCtr& flags, const Common& common) {
  const Training& training = flags.training;
  detail::require(flags.prefix.empty() || !training.preset.empty(),
                  "--checkpoint-prefix needs --preset paddle");
  expect_data_and_folder(training);

  const fs::path meta = meta_file_for(training.train, flags.meta);
  CtrSettings settings{CtrDimensions::load(meta), {flags.model_type == "regression", flags.as_published}};
  if (const fs::path encoder = meta.parent_path() / AvazuEncoder::file_name; fs::exists(encoder)) {
    settings.encoder = AvazuEncoder::load(encoder);
    if (settings.encoder->dimensions() != settings.dimensions)
      throw Error({encoder.native()}, {}, "it gives other dimensions than " + meta.native(),
                  "prepare the data again");
  }
  const std::optional<Checkpoint> start = starting_checkpoint(training);
  if (start) expect_same_encoder(*start, settings, training.train);
  Ctr ctr(settings, common.network());

  Job job =
      job_for("ctr", ctr, [&ctr](const std::string& path) { return ctr.labelled(path); }, training, common);
  job.samples = survey(ctr.batches(ctr.labelled(training.train), 1024), training.train, common);
  job.depends_on = {{"the meta file", settings.dimensions.text()}};
  if (settings.encoder) job.depends_on["the encoder"] = settings.encoder->text();
  job.start = start;
  job.starts_at_chance = !settings.architecture.regression;
  job.archive =
      (flags.prefix.empty() ? (fs::path(training.out) / "ctr_models").native() : flags.prefix) + "-pass-";
  return train(job, training, common);
}

}  // namespace millstream::command
