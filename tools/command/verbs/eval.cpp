#include <fmt/format.h>

#include <chrono>

#include "millstream/command/log.hpp"
#include "millstream/command/shared_flags.hpp"
#include "millstream/trainer/trainer.hpp"
#include "uses.hpp"
#include "verbs.hpp"

namespace millstream::command {
namespace {

std::string help_on_labelled_data(const std::vector<Model>& models) {
  std::string text = "Names labelled data, in the form that --test of `train` takes for the model";
  for (const Model& model : models) {
    if (!model.raw_data.empty()) text += fmt::format(", or for `{}` {}", model.name, model.raw_data);
  }
  return text;
}

}  // namespace

Evaluation evaluate(Network& network, const Reader<Batch>& batches, const Evaluator& evaluator,
                    const Common& common) {
  const auto start = std::chrono::steady_clock::now();
  const Scores scores = test(network, batches, evaluator, common.open());
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  warn_of_quarantine(scores.skipped, common.quarantine);
  return {scores, Report()
                      .add_scores(scores)
                      .add("left_out", scores.left_out)
                      .add("skipped", scores.skipped)
                      .add_rate(scores.samples, time.count())};
}

Action declare_eval(Flags& flags, const std::vector<Model>& models) {
  auto& values = flags.keep<Uses::Values>();
  flags.describe(
      "A checkpoint holds its network, its preprocessing and any dictionary or encoder, so nothing else is "
      "needed. The manual's page on training defines the scores.");
  flags.add_example("run/best.tar.gz test/labels.txt");
  flags.describe_result(
      "With --json, the result has `cost` and the model's other scores, `left_out` (the samples that the "
      "cost does not count), `skipped`, `samples`, `seconds` and `samples_per_second`.");
  add_device(flags, flags.common().device);
  flags
      .path("checkpoint", values.checkpoint, "FILE",
            "Names the trained model, such as `run/best.tar.gz`, and comes before the data.")
      .required();
  flags.path("input", values.input, "PATH", help_on_labelled_data(models).c_str()).required();
  add_batch_size(flags, values.batch_size, models);
  add_list_flags(flags);
  add_input_flags(flags);
  return [&values, uses = Uses(flags, models, &Model::eval)](const Common& common) {
    return uses.run(values, common);
  };
}

}  // namespace millstream::command
