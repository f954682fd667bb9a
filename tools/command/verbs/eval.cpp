#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>

#include "millstream/command/log.hpp"
#include "millstream/command/shared_flags.hpp"
#include "millstream/trainer/trainer.hpp"
#include "uses.hpp"
#include "verbs.hpp"

namespace millstream::command {
namespace {

std::string help_on_labelled_data(const std::vector<Model>& models) {
  Words raw;
  for (const Model& model : models) {
    if (!model.raw_data.empty()) raw.push_back(model.raw_data);
  }
  return fmt::format("Labelled data, as for train{}{}", raw.empty() ? "" : "; also ",
                     fmt::join(raw, ", or "));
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
  add_device(flags, flags.common().device);
  flags.path("checkpoint", values.checkpoint, "FILE", "A trained model").required();
  flags.path("input", values.input, "PATH", help_on_labelled_data(models).c_str()).required();
  add_batch_size(flags, values.batch_size, models);
  add_list_flags(flags);
  add_input_flags(flags);
  return [&values, uses = Uses(flags, models, &Model::eval, "--memory")](const Common& common) {
    return uses.run(values, common);
  };
}

}  // namespace millstream::command
