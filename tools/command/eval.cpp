#include <chrono>

#include "lists.hpp"
#include "models.hpp"
#include "training.hpp"

namespace millstream::command {
namespace {

Reader<Example<File, std::string>> labelled_samples(const Ocr& ocr, const std::string& path,
                                                    const Common& common) {
  const SurveyedList list(path, common);
  list.warn_of_unknown_symbols(ocr.dictionary());
  return list.words;
}

Reader<Digit> labelled_samples(const Mlp& /*mlp*/, const std::string& path, const Common& /*common*/) {
  return mnist(path);
}
Reader<CtrSample> labelled_samples(const Ctr& ctr, const std::string& path, const Common& /*common*/) {
  return ctr.labelled(path);
}

template <class Model>
Report evaluate(Model& model, const Eval& flags, const Common& common) {
  const Reader<Batch> batches =
      model.batches(labelled_samples(model, flags.input, common), batch_size_for<Model>(flags.batch_size));
  const auto start = std::chrono::steady_clock::now();
  const Scores scores = test(model.network(), batches, model.evaluator(), common.open());
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  if constexpr (std::same_as<Model, Ocr>) {
    if (scores.left_out > 0) log(left_out_warning(scores, model));
  }
  return Report().add_scores(scores).add("left_out", scores.left_out).add_rate(scores.samples, time.count());
}

}  // namespace

Report run(const Eval& flags, const Common& common) {
  AnyModel model = load_model(Checkpoint::load(flags.checkpoint), common.network().scope);
  return std::visit([&](auto& chosen) { return evaluate(chosen, flags, common); }, model);
}

}  // namespace millstream::command
