#include <chrono>

#include "models.hpp"
#include "models/gnr/gnr.hpp"
#include "models/ocr/lists.hpp"
#include "models/ocr/ocr_readings.hpp"
#include "training/training.hpp"

namespace millstream::command {
namespace {

template <class Model, class Sample>
Scores test_on(const Reader<Sample>& samples, Model& model, const Evaluator& evaluator, const Eval& flags,
               const Common& common, Report& report) {
  const Reader<Batch> batches = model.batches(samples, batch_size_for<Model>(flags.batch_size));
  const auto start = std::chrono::steady_clock::now();
  Scores scores = test(model.network(), batches, evaluator, common.open());
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  warn_of_quarantine(scores.skipped, common.quarantine);
  report.add_scores(scores)
      .add("left_out", scores.left_out)
      .add("skipped", scores.skipped)
      .add_rate(scores.samples, time.count());
  return scores;
}

void evaluate(Ocr& ocr, const Eval& flags, const Common& common, Report& report) {
  const SurveyedList list(flags.input, common);
  list.warn_of_unknown_symbols(ocr.dictionary());
  WorstMistakes mistakes(flags.mistakes);
  const auto judge = [&mistakes](const Ocr::Prediction& prediction, std::string_view label, Origin origin) {
    mistakes.consider(prediction, label, origin);
    return word_scores(prediction.text, label) += edit_scores(prediction.text, label);
  };
  const Scores scores = test_on(list.words, ocr, ocr.evaluator(judge), flags, common, report);
  if (scores.left_out > 0) log_lines(left_out_warning(scores, ocr));
  if (flags.mistakes > 0) report.add_table("mistakes", mistakes.in(list.words));
}

void evaluate(Mlp& mlp, const Eval& flags, const Common& common, Report& report) {
  test_on(mnist(flags.input), mlp, mlp.evaluator(), flags, common, report);
}

void evaluate(Ctr& ctr, const Eval& flags, const Common& common, Report& report) {
  test_on(ctr.labelled(flags.input), ctr, ctr.evaluator(), flags, common, report);
}

}  // namespace

Report run(const Eval& flags, const Common& common) {
  AnyModel model = load_model(Checkpoint::load(flags.checkpoint), common.network().scope);
  detail::require(flags.mistakes == 0 || std::holds_alternative<Ocr>(model), "--mistakes is for ocr models");
  detail::require(flags.glove.empty() || std::holds_alternative<Gnr>(model), "--glove is for gnr models");
  set_decoding(model, flags.decoding, common);
  Report report;
  std::visit([&](auto& chosen) { evaluate(chosen, flags, common, report); }, model);
  return report;
}

}  // namespace millstream::command
