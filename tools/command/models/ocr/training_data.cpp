#include "training_data.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "millstream/datasets/imitate.hpp"
#include "millstream/pipeline/chain.hpp"
#include "millstream/pipeline/mix.hpp"
#include "millstream/readers/bidi.hpp"
#include "sample.hpp"
#include "signs.hpp"

namespace millstream::command {
namespace {

constexpr std::size_t imitated_texts = 100'000;

/// Scanned text is nearly straight, and is dark on light.
constexpr DistortOptions for_documents{.tilt = 0.06,
                                       .slant = 0.08,
                                       .perspective = 0.04,
                                       .blur = 0.03,
                                       .inversion = 0.05,
                                       .elastic = 0.05,
                                       .stroke = 0.25};
constexpr DistortOptions for_scenes{.elastic = 0.1, .stroke = 0.25};

/// If it does not, an image may show either case.
bool tells_cases_apart(const LabelDictionary& dictionary) {
  bool has_capitals = false;
  bool has_small_letters = false;
  for (const auto& [symbol, count] : dictionary.entries()) {
    if (symbol == LabelDictionary::unknown_symbol) continue;
    const std::vector<std::string> forms = detail::in_each_case(symbol);
    has_small_letters = has_small_letters || forms[1] != symbol;
    has_capitals = has_capitals || forms[2] != symbol;
  }
  return has_capitals && has_small_letters && !dictionary.rules().fold_case;
}

void add_imitations(std::vector<std::string> labels, const Ocr& ocr, RenderOptions& rendered) {
  if (!ocr.settings().bidi) std::ranges::transform(labels, labels.begin(), in_typed_order);
  WordList& words = rendered.words ? *rendered.words : rendered.words.emplace();
  std::ranges::move(imitate(labels, imitated_texts), std::back_inserter(words.lines));
  rendered.only_drawable = true;
  rendered.any_case = !tells_cases_apart(ocr.dictionary());
}

}  // namespace

OcrTrainingData::OcrTrainingData(const TrainOcr& flags, const Common& common) : flags_(&flags) {
  for (const std::string& path : flags.lists) {
    const SurveyedList& list = lists_.emplace_back(path, common);
    symbols_ += list.symbols;
    listed_ += list.count;
  }
  if (flags.rendering.words.empty() && !flags.imitate) return;
  RenderOptions& rendered = rendered_.emplace(flags.rendering.options(common));
  rendered.count = std::llround(std::ceil(flags.rendered_weight * static_cast<double>(listed_)));
  WordList& words =
      rendered.words ? *rendered.words : rendered.words.emplace(WordList{.name = flags.lists.front()});
  if (flags.imitate && flags.for_signs()) words.lines = words_for_signs();
  for (const std::string& word : words.lines) word_symbols_.add(word);
  symbols_ += word_symbols_;
}

Reader<Batch> OcrTrainingData::batches(const Ocr& ocr, const Common& common) const {
  OcrBatchOptions options = ocr.batch_options(flags_->training.batch_size, flags_->training.shuffle);
  options.cache = common.cache;
  if (flags_->augment) options.augment.emplace();
  if (flags_->augment && ocr.keeps_aspect())
    options.augment = flags_->rendering.look.scene ? for_scenes : for_documents;
  options.rendered = rendered_;
  options.rendered_weight = flags_->rendered_weight;
  if (options.rendered) options.rendered->varied = ocr.keeps_aspect();
  if (options.rendered && flags_->imitate)
    add_imitations(flags_->sample(common).labels, ocr, *options.rendered);
  return ocr_batches(listed_words(), ocr.dictionary(), options);
}

void OcrTrainingData::warn_of_unknown_symbols(const LabelDictionary& dictionary) const {
  for (const SurveyedList& list : lists_) list.warn_of_unknown_symbols(dictionary);
  command::warn_of_unknown_symbols(flags_->imitate ? "the preset's words" : flags_->rendering.words,
                                   dictionary, word_symbols_);
}

Reader<Example<File, std::string>> OcrTrainingData::listed_words() const {
  std::vector<Reader<Example<File, std::string>>> readers;
  std::vector<double> counts;
  for (const SurveyedList& list : lists_) {
    readers.push_back(list.words);
    counts.push_back(static_cast<double>(list.count));
  }
  // A shuffle buffer that is smaller than the lists could not mix them by itself.
  return flags_->training.shuffle > 1 ? mix(readers, counts) : chain(readers);
}

}  // namespace millstream::command
