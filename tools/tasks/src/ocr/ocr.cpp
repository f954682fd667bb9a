#include "millstream/tasks/ocr.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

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
  if (keeps_aspect()) {
    detail::require(4 <= settings_.image.height && settings_.image.height <= 256,
                    "ocr: the height of lines must lie between 4 and 256");
  } else {
    settings_.image.check();
  }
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
      std::vector<std::int32_t> ids =
          settings_.bidi ? encode_for_display(dictionary_, form) : dictionary_.encode(form);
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

OcrBatchOptions Ocr::batch_options(std::size_t batch_size, std::size_t shuffle) const {
  return {.image = settings_.image,
          .batch_size = batch_size,
          .shuffle = shuffle,
          .device = network_.scope().device(),
          .bidi = settings_.bidi};
}

std::int64_t Ocr::frames() const {
  const int width = keeps_aspect() ? widest_line * settings_.image.height : settings_.image.width;
  return (width - 1) / settings_.architecture.columns_per_frame() + 1;
}

}  // namespace millstream
