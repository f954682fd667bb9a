#include <chrono>

#include "commands.hpp"
#include "lists.hpp"
#include "training.hpp"

namespace millstream::command {

Report run(const Eval& flags, const Common& common) {
  Ocr ocr = Ocr::load(flags.checkpoint, common.network().scope);
  const SurveyedList list(flags.list, common);
  list.warn_of_unknown_symbols(ocr.dictionary());

  const auto start = std::chrono::steady_clock::now();
  const Scores scores =
      test(ocr.network(), ocr.batches(list.words, flags.batch_size), ocr.evaluator(), common.open());
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  if (scores.left_out > 0) log(left_out_warning(scores, ocr));
  return Report().add_scores(scores).add("left_out", scores.left_out).add_rate(scores.samples, time.count());
}

}  // namespace millstream::command
