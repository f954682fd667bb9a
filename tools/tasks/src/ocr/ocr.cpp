#include "millstream/tasks/ocr.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "millstream/model/ctc_decode.hpp"
#include "millstream/pipeline/sources.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream {
namespace {

/// A matrix with a column for each class of `from`, as one with a column for each of `to`. New symbols were
/// <unk> before, so they and <unk> divide its probability, and that of no other reading changes.
Tensor with_classes(const Tensor& matrix, bool is_bias, const LabelDictionary& from,
                    const LabelDictionary& to) {
  std::map<std::string_view, std::int32_t> old_ids;
  for (std::int32_t id = 0; const SymbolCount& entry : from.entries()) old_ids.emplace(entry.symbol, id++);
  std::vector<std::int32_t> sources;
  for (const SymbolCount& entry : to.entries())
    sources.push_back(old_ids.try_emplace(entry.symbol, from.unknown_id()).first->second);
  sources.push_back(from.size());  // The blank.
  const float penalty =
      is_bias ? std::log(static_cast<float>(std::ranges::count(sources, from.unknown_id()))) : 0;

  const std::int64_t rows = matrix.shape()[0];
  std::vector<float> values;
  values.reserve(rows * sources.size());
  for (std::int64_t row = 0; row < rows; ++row) {
    const auto old = matrix.values<float>().subspan(row * (from.size() + 1));
    for (const std::int32_t id : sources) values.push_back(old[id] - (id == from.unknown_id() ? penalty : 0));
  }
  return Tensor::from(std::move(values), {rows, std::ssize(sources)});
}

}  // namespace

Ocr::Ocr(LabelDictionary dictionary, OcrSettings settings, const NetworkOptions& options)
    : Task(options), dictionary_(std::move(dictionary)), settings_(std::move(settings)), options_(options) {
  settings_.image.check();
  output_ = build_ocr_network(network_, {settings_.image.width, settings_.image.height, dictionary_.size()},
                              settings_.architecture);
}

Ocr Ocr::with_dictionary(LabelDictionary dictionary) const {
  Ocr other(std::move(dictionary), settings_, options_);
  for (const Parameter& parameter : network_.parameters()) {
    const Tensor values = network_.scope()[parameter.name].read();
    const bool per_class = parameter.layer == output_;
    other.network_.scope()[parameter.name].assign(
        per_class ? with_classes(values, parameter.role == Role::bias, dictionary_, other.dictionary_)
                  : values);
  }
  return other;
}

std::vector<std::size_t> Ocr::set_lexicon(const WordList& words) {
  Lexicon lexicon;
  std::vector<std::size_t> left_out;
  for (std::size_t index = 0; index < words.lines.size(); ++index) {
    if (words.lines[index].empty()) continue;
    const std::size_t before = lexicon.size();
    for (const std::string& form : detail::in_each_case(words.lines[index])) {
      std::vector<std::int32_t> ids = dictionary_.encode(form);
      if (std::ranges::count(ids, dictionary_.unknown_id()) == 0) lexicon.push_back(std::move(ids));
    }
    if (lexicon.size() == before) left_out.push_back(index);
  }
  if (lexicon.empty()) throw Error({words.name}, {}, "the model's dictionary can spell none of these words");
  std::ranges::sort(lexicon);
  lexicon.erase(std::ranges::unique(lexicon).begin(), lexicon.end());
  decoder_.lexicon = std::make_shared<const Lexicon>(std::move(lexicon));
  return left_out;
}

Ocr::Prediction Ocr::predict(Image image) { return predict(std::vector{std::move(image)}).front(); }

std::vector<Ocr::Prediction> Ocr::predict(std::vector<Image> images) {
  if (images.empty()) return {};
  std::vector<Example<Image, std::string>> words(images.size());
  for (std::size_t row = 0; row < images.size(); ++row) words[row].input = std::move(images[row]);
  auto run = batches(items(std::move(words)), images.size()).open({.threads = 1});
  return predict(*run.begin());
}

std::vector<Ocr::Prediction> Ocr::predict(const Batch& batch) {
  return decoder_.read(network_.predict(batch, output_), dictionary_);
}

std::vector<Ocr::Prediction> Ocr::Decoder::read(const Tensor& logits,
                                                const LabelDictionary& dictionary) const {
  std::vector<Prediction> predictions;
  for (const auto& [ids, probability] : lexicon ? ctc_decode(logits, *lexicon) : ctc_decode(logits, beam))
    predictions.push_back({dictionary.decode(ids), probability});
  return predictions;
}

Evaluator Ocr::evaluator(Judge judge) const {
  return [decoder = decoder_, dictionary = dictionary_, logits = output_, judge = std::move(judge)](
             const Network& network, const Batch& batch) {
    Metrics metrics;
    for (std::size_t row = 0;
         const Prediction& prediction : decoder.read(network.scope()[logits].read(), dictionary)) {
      const auto text = batch["text"].row<char>(row);
      const std::string label(text.begin(), text.end());
      metrics += judge(prediction,
                       dictionary.rules().fold_case ? detail::to_utf8(detail::case_folded(label)) : label,
                       batch.origins()[row++]);
    }
    return metrics;
  };
}

Evaluator Ocr::evaluator() const {
  return evaluator([](const Prediction& prediction, std::string_view label, Origin /*origin*/) {
    return word_scores(prediction.text, label);
  });
}

std::int64_t Ocr::frames() const { return network_.scope()[output_].shape()[1]; }

}  // namespace millstream
