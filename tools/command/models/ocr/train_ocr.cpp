#include <fmt/format.h>

#include <cmath>
#include <filesystem>

#include "lists.hpp"
#include "millstream/pipeline/chain.hpp"
#include "millstream/pipeline/mix.hpp"
#include "training/job.hpp"
#include "training/training.hpp"

namespace millstream::command {
namespace {

/// The lists and rendered words of one pass.
class OcrTrainingData {
 public:
  OcrTrainingData(const TrainOcr& flags, const Common& common) : flags_(&flags) {
    for (const std::string& path : flags.lists) {
      const SurveyedList& list = lists_.emplace_back(path, common);
      symbols_ += list.symbols;
      listed_ += list.count;
    }
    if (flags.rendering.words.empty()) return;
    RenderOptions& rendered = rendered_.emplace(flags.rendering.options(common));
    rendered.count = std::llround(std::ceil(flags.rendered_weight * static_cast<double>(listed_)));
    for (const std::string& word : rendered.words.value_or(WordList()).lines) word_symbols_.add(word);
    symbols_ += word_symbols_;
  }

  const SymbolCounter& symbols() const { return symbols_; }
  std::uint64_t count() const { return listed_ + (rendered_ ? rendered_->count : 0); }

  Reader<Batch> batches(Ocr& ocr, const Common& common) const {
    const Training& training = flags_->training;
    OcrBatchOptions options{ocr.settings().image, training.batch_size, training.shuffle,
                            ocr.network().scope().device(), common.cache};
    if (flags_->augment) options.augment.emplace();
    options.rendered = rendered_;
    options.rendered_weight = flags_->rendered_weight;
    return ocr_batches(listed_words(), ocr.dictionary(), options);
  }

  void warn_of_unknown_symbols(const LabelDictionary& dictionary) const {
    for (const SurveyedList& list : lists_) list.warn_of_unknown_symbols(dictionary);
    command::warn_of_unknown_symbols(flags_->rendering.words, dictionary, word_symbols_);
  }

 private:
  Reader<Example<File, std::string>> listed_words() const {
    std::vector<Reader<Example<File, std::string>>> readers;
    std::vector<double> counts;
    for (const SurveyedList& list : lists_) {
      readers.push_back(list.words);
      counts.push_back(static_cast<double>(list.count));
    }
    // A shuffle buffer that is smaller than the lists could not mix them by itself.
    return flags_->training.shuffle > 1 ? mix(readers, counts) : chain(readers);
  }

  const TrainOcr* flags_;
  std::vector<SurveyedList> lists_;
  std::uint64_t listed_ = 0;
  std::optional<RenderOptions> rendered_;
  SymbolCounter word_symbols_;
  SymbolCounter symbols_;
};

Metrics as_paddle_names_them(const Ocr::Prediction& prediction, std::string_view label, Origin /*origin*/) {
  Metrics metrics;
  for (const auto& [name, value] : edit_scores(prediction.text, label).values())
    metrics.add(fmt::format("__ctc_error_evaluator_0__.{}", name), value);
  return metrics;
}

}  // namespace

Report run(const TrainOcr& flags, const Common& common) {
  const Training& training = flags.training;
  expect_data_and_folder(training, !flags.lists.empty());
  const OcrTrainingData data(flags, common);
  const auto testing =
      training.test.empty() ? std::nullopt : std::make_optional<SurveyedList>(training.test, common);

  const std::optional<Ocr> start = model_to_fine_tune(training);
  const bool building = flags.dict.empty() || !std::filesystem::exists(flags.dict);
  const auto dictionary = [&] {
    if (!building) return LabelDictionary::load(flags.dict);
    return start ? start->dictionary().extended(data.symbols()) : LabelDictionary(data.symbols());
  };
  Ocr ocr(LabelDictionary::parse(common.ranks.broadcast(common.leads() ? dictionary().text() : ""),
                                 "the dictionary"),
          flags.model, common.network());

  Job job{"ocr", ocr.network(),
          training.preset.empty() ? ocr.evaluator() : ocr.evaluator(as_paddle_names_them),
          [&ocr](Checkpoint& checkpoint) { ocr.describe(checkpoint); }, data.batches(ocr, common)};
  if (testing)
    survey(job.test.emplace(ocr.batches(testing->words, training.batch_size)), training.test, common);
  job.samples = data.count();
  job.depends_on = {{"the dictionary", ocr.dictionary().text()}};
  job.archive = std::filesystem::path(training.out) / "params_pass_";
  job.left_out_warning = [&ocr](const Scores& scores) { return left_out_warning(scores, ocr); };
  if (start) job.start.emplace(start->with_dictionary(ocr.dictionary()).network());
  job.misfit_hint =
      start
          ? "leave out the flags that size the network, and they are taken from the checkpoint"
          : "the network's sizes and the dictionary must be those of the checkpoint. PaddlePaddle's own OCR "
            "files never fit: that program takes the image's rows for its columns, and so has frames of 1408 "
            "features in place of 384";
  job.announce = [&](const Trainer&) {
    if (building && !flags.dict.empty()) ocr.dictionary().save(flags.dict);
    log(fmt::format("{} a dictionary of {} entries. Each image gives {} frames.",
                    building ? "Built" : "Loaded", ocr.dictionary().size(), ocr.frames()));
    if (!building) warn_of_idle_entries(flags.dict, ocr.dictionary());
    data.warn_of_unknown_symbols(ocr.dictionary());
    if (testing) testing->warn_of_unknown_symbols(ocr.dictionary());
  };
  return train(job, training, common);
}

}  // namespace millstream::command
