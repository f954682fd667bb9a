#include <fmt/format.h>

#include <filesystem>
#include <numeric>
#include <optional>

#include "ctr.hpp"
#include "millstream/command/job.hpp"
#include "millstream/tasks/ctr.hpp"

namespace millstream::command {
namespace {

namespace fs = std::filesystem;

constexpr const char* paddle_ctr = R"(
  batch-size = 10000
  learning-rate = 0.001
  test-period = 1000
  save-every = 1000
  as-published = true
)";

constexpr PaddleWording paddle_ctr_wording{.batch = "Pass {p}, Samples {samples}, Cost {cost:.6f}, {metrics}",
                                           .test = "Test {p}-{b}, Cost {cost:.6f}, {metrics}",
                                           .label = "{p}-batch-{b}{test}",
                                           .end_label = "{p}-batch-{b}{test}"};

/// That program has no folder, so the prefix of its checkpoints names one.
std::vector<Setting> folder_from_prefix(Flags& flags) {
  const Flag& prefix = flags["--checkpoint-prefix"];
  const std::string name = prefix.given() ? prefix.value() : "ctr_models";
  return {{"out", {name}, "the preset"}, {"checkpoint-prefix", {name}, "the preset"}};
}

std::vector<Setting> ctr_defaults(const Training& training) {
  std::vector<Setting> defaults;
  if (training.as_paddle()) return defaults;
  // With a tiny epsilon, every weight's first steps are full ones, and the deep branch overfits in one pass.
  if (training.optimizer == "adagrad") defaults.push_back({"epsilon", {"0.1"}, "the defaults"});
  // Nothing would stop such a run once it overfits.
  if (training.test.empty()) defaults.push_back({"passes", {"3"}, "the defaults"});
  return defaults;
}

struct TrainCtr {
  Training training{.batch_size = 256,
                    .shuffle = 100'000,
                    .optimizer = "adagrad",
                    .learning_rate = 0.02,
                    .paddle = {paddle_ctr, paddle_ctr_wording, folder_from_prefix},
                    .inherited = ctr_defaults,
                    .patience = 2};
  std::string meta;
  std::string prefix;
  std::string model_type = "classification";
  bool as_published = false;
};

struct ClickCounts {
  std::uint64_t samples = 0;
  double clicks = 0;
};

ClickCounts survey_clicks(const Ctr& ctr, const std::string& lines, const Common& common) {
  double own = 0;
  ClickCounts counts{
      survey(ctr.batches(ctr.labelled(lines), 1024), lines, common, [&own](const Batch& batch) {
        const Batch host = batch.host();
        const auto clicks = host["click"].values<float>();
        own = std::accumulate(clicks.begin(), clicks.end(), own);
      })};
  for (const std::string& part : common.ranks.gather(fmt::to_string(own))) counts.clicks += std::stod(part);
  return counts;
}

Report run(const TrainCtr& flags, const Common& common) {
  const Training& training = flags.training;
  detail::require(flags.prefix.empty() || training.as_paddle(), "--checkpoint-prefix needs --preset paddle");
  expect_data_and_folder(training);

  CtrSettings settings = prepared_settings(training.train, flags.meta);
  settings.architecture = {flags.model_type == "regression", flags.as_published};
  const std::optional<Checkpoint> start = starting_checkpoint(training);
  if (start) expect_same_encoder(*start, settings, training.train);
  Ctr ctr(settings, common.network());

  Job job = job_for(ctr, ctr.batches(ctr.labelled(training.train), training.batch_size, training.shuffle));
  if (!training.test.empty())
    survey(job.test.emplace(ctr.batches(ctr.labelled(training.test), training.batch_size)), training.test,
           common);
  const auto [samples, clicks] = survey_clicks(ctr, training.train, common);
  job.samples = samples;
  if (!flags.as_published && !start) start_ctr_network_at(ctr.network(), clicks, samples);
  job.depends_on = {{"the meta file", settings.dimensions.text()}};
  if (settings.encoder) job.depends_on["the encoder"] = settings.encoder->text();
  job.start = start;
  job.starts_at_chance = !settings.architecture.regression;
  job.archive =
      (flags.prefix.empty() ? (fs::path(training.out) / "ctr_models").native() : flags.prefix) + "-pass-";
  return train(job, training, common);
}

}  // namespace

void add_model_type(Flags& flags, std::string& type, const char* help) {
  const auto spell_out = [](const std::string& text) -> std::string {
    if (text == "0") return "classification";
    return text == "1" ? "regression" : text;
  };
  flags.choice("--model-type,--model_type", type, help, {"classification", "regression"}).spelling(spell_out);
}

Action declare_train_ctr(Flags& flags) {
  auto& own = flags.keep<TrainCtr>();
  flags.describe(
      "Run `prepare table` first. The checkpoint gets a copy of its encoder, so `eval` and `infer` can take "
      "raw tables. The best checkpoint is the one with the lowest cost, which for classification is "
      "`log_loss`.");
  flags.add_example("--train prepared/train.txt --test prepared/test.txt --out run");
  flags.path(train_flag, own.training.train, "FILE",
             "Names a file of prepared lines, such as the `train.txt` that `prepare table` writes.");
  add_training(flags, own.training);
  flags["--passes"].default_help("The default is 10, or 3 without --test.");
  flags["--epsilon"].default_help("The default is 0.1 for adagrad and 1e-8 for adam.");
  add_meta(flags, "--meta,--data_meta_file", own.meta);
  flags.list_under("The network");
  add_model_type(flags, own.model_type,
                 "Chooses whether the label is 0 or 1, or any number. PaddlePaddle's 0 and 1 stand for the "
                 "two choices.");
  flags.toggle("--as-published", own.as_published,
               "Builds PaddlePaddle's network, which puts both scores through a ReLU and starts the wide "
               "weights at random.");
  flags.output("--checkpoint-prefix,--model_output_prefix", own.prefix, outputs::folder,
               "Sets how the paths of the checkpoints start. Without --out, it also names the run's folder. "
               "It needs --preset paddle.");
  return [&own](const Common& common) { return run(own, common); };
}

}  // namespace millstream::command
