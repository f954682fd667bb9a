#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <filesystem>

#include "lists.hpp"
#include "millstream/command/job.hpp"
#include "millstream/command/log.hpp"
#include "millstream/pipeline/chain.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/mix.hpp"
#include "millstream/tasks/model_kind.hpp"
#include "ocr.hpp"
#include "ocr_flags.hpp"

namespace millstream::command {
namespace {

constexpr const char* paddle_ocr = R"(
  out = "models"
  batch-size = 10
  shuffle = 1000
  optimizer = "momentum"
  momentum = 0
  interpolation = "cubic"
  antialias = false
  pooling = ["2x2", "2x2", "2x2", "2x2"]
)";

constexpr PaddleWording paddle_ocr_wording{
    .batch = "Pass {p}, batch {b}, Samples {samples}, Cost {cost:.6f}, Eval {metrics}",
    .label = "{p:05}_batch_{b}",
    .end_label = "{p:05}"};

/// The recogniser that --init names, if it names one of ours.
std::optional<Ocr> model_to_fine_tune(const Training& flags) {
  const std::optional<Checkpoint> start = starting_checkpoint(flags);
  if (!start || model_kind(*start) != "ocr") return std::nullopt;
  return Ocr::load(*start);
}

std::vector<Setting> inherited_by_ocr(const Training& flags) {
  const std::optional<Ocr> start = model_to_fine_tune(flags);
  if (!start) return {};
  const auto& [image, network] = start->settings();
  std::vector<std::string> pooling;
  for (const auto [width, height] : network.windows()) pooling.push_back(fmt::format("{}x{}", width, height));
  const auto interpolation = std::ranges::find(interpolations(), image.interpolation,
                                               [](const auto& named) { return named.second; });
  return {{"image-shape", {fmt::format("{}x{}", image.width, image.height)}, flags.init},
          {"interpolation", {interpolation->first}, flags.init},
          {"antialias", {fmt::to_string(image.antialias)}, flags.init},
          {"filters", {fmt::to_string(fmt::join(network.filters, ","))}, flags.init},
          {"pooling", pooling, flags.init},
          {"convolutions", {fmt::to_string(network.convolutions)}, flags.init},
          {"hidden", {fmt::to_string(network.hidden)}, flags.init}};
}

struct TrainOcr {
  Training training{.batch_size = 16,
                    .log_period = 50,
                    .paddle = {paddle_ocr, paddle_ocr_wording},
                    .inherited = inherited_by_ocr};
  std::vector<std::string> lists;  ///< `training` has only the first.
  std::string dict;
  OcrSettings model;
  bool augment = false;
  Rendering rendering;
  double rendered_weight = 1;
};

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

Report run(const TrainOcr& flags, const Common& common) {
  const Training& training = flags.training;
  expect_data_and_folder(training);
  const OcrTrainingData data(flags, common);
  const auto testing =
      training.test.empty() ? std::nullopt : std::make_optional<SurveyedList>(training.test, common);

  const std::optional<Ocr> start = model_to_fine_tune(training);
  const bool building = flags.dict.empty() || detail::kind_of(flags.dict) == FileKind::absent;
  const auto dictionary = [&] {
    if (!building) return LabelDictionary::load(flags.dict);
    return start ? start->dictionary().extended(data.symbols()) : LabelDictionary(data.symbols());
  };
  Ocr ocr(LabelDictionary::parse(common.ranks.broadcast(common.leads() ? dictionary().text() : ""),
                                 "the dictionary"),
          flags.model, common.network());

  Job job = job_for(ocr, data.batches(ocr, common));
  if (!training.preset.empty()) job.evaluator = ocr.evaluator(as_paddle_names_them);
  if (testing)
    survey(job.test.emplace(ocr.batches(testing->words, training.batch_size)), training.test, common);
  job.samples = data.count();
  job.score = "accuracy";
  job.depends_on = {{"the dictionary", ocr.dictionary().text()}};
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

}  // namespace

Action declare_train_ocr(Flags& flags) {
  auto& own = flags.keep<TrainOcr>();
  const auto set_lists = [&own](const Words& lists) {
    own.lists = lists;
    own.training.train = lists.at(0);
  };
  flags.paths(train_flag, set_lists, "Label lists to learn from");
  add_training(flags, own.training);
  flags.path("--dict,--label_dict_path", own.dict, "FILE",
             "The dictionary; it is built and written here if absent");
  add_list_flags(flags);
  add_image(flags, own.model.image);
  OcrArchitecture& network = own.model.architecture;
  flags.numbers("--filters", network.filters, "Channels of each group of convolutions", {1, 4096});
  add_pooling(flags, network.pooling, "Window after each group; by default 2x2 twice, then 1x2");
  flags.number("--convolutions", network.convolutions, "Convolutions per group", {1, 64});
  flags.number("--hidden", network.hidden, "Units of each GRU", {1, 8192});
  add_augment(flags, own.augment);
  add_rendering(flags, own.rendering, "Mix in words that are rendered from this list, one a line");
  flags.real("--words-weight", own.rendered_weight, "Rendered words for each listed image").within(1e-3, 1e6);
  for (const char* name : {"--font", "--scene", "--words-weight"}) flags[name].idle_without("--words");
  add_cache(flags);
  return [&own](const Common& common) { return run(own, common); };
}

}  // namespace millstream::command
