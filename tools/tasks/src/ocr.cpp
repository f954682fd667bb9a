#include "millstream/tasks/ocr.hpp"

#include <utility>

#include "millstream/model/ctc_decode.hpp"
#include "millstream/pipeline/sources.hpp"
#include "millstream/readers/detail/text.hpp"
#include "stored.hpp"

namespace millstream {
namespace {

constexpr const char* dictionary_member = "millstream.dictionary.txt";

std::vector<std::string> readings(const Tensor& logits, const LabelDictionary& dictionary) {
  std::vector<std::string> texts;
  for (const auto& ids : ctc_decode(logits)) texts.push_back(dictionary.decode(ids));
  return texts;
}

void compare(std::string_view reading, std::string_view label, Metrics& metrics) {
  const std::u32string expected = detail::symbols_of(label);
  const std::size_t edits = edit_distance(detail::symbols_of(reading), expected);
  metrics.add("accuracy", edits == 0 ? 1 : 0);
  metrics.add("folded_accuracy",
              detail::folded_symbols_of(reading) == detail::folded_symbols_of(label) ? 1 : 0);
  metrics.add("cer", static_cast<double>(edits), static_cast<double>(expected.size()));
}

}  // namespace

Ocr::Ocr(LabelDictionary dictionary, OcrSettings settings, const NetworkOptions& options)
    : dictionary_(std::move(dictionary)), settings_(std::move(settings)), network_(options) {
  settings_.image.check();
  logits_ = build_ocr_network(network_, {settings_.image.width, settings_.image.height, dictionary_.size()},
                              settings_.architecture);
}

Ocr Ocr::load(const std::filesystem::path& checkpoint, const ScopeOptions& options) {
  return load(Checkpoint::load(checkpoint), options);
}

Ocr Ocr::load(const Checkpoint& checkpoint, const ScopeOptions& options) {
  return detail::restored(checkpoint, [&] {
    OcrSettings settings = detail::stored_ocr(checkpoint);
    return Ocr(
        LabelDictionary::parse(checkpoint[dictionary_member], checkpoint.file() + ": " + dictionary_member),
        std::move(settings), {.scope = options});
  });
}

void Ocr::save(const std::filesystem::path& checkpoint) const {
  Checkpoint stored(network_);
  describe(stored);
  stored.save(checkpoint);
}

void Ocr::describe(Checkpoint& checkpoint) const {
  detail::store(settings_, checkpoint);
  checkpoint.set(dictionary_member, dictionary_.text());
}

std::string Ocr::predict(Image image) {
  auto run = batches(items<Example<Image, std::string>>({{std::move(image), ""}}), 1).open({.threads = 1});
  return predict(*run.begin()).front();
}

std::vector<std::string> Ocr::predict(const Batch& batch) {
  return readings(network_.predict(batch, logits_), dictionary_);
}

Evaluator Ocr::evaluator() const {
  return [dictionary = dictionary_, logits = logits_](const Network& network, const Batch& batch) {
    const std::vector<std::string> texts = readings(network.scope()[logits].read(), dictionary);
    Metrics metrics;
    for (std::size_t row = 0; row < texts.size(); ++row) {
      const auto label = batch["text"].row<char>(row);
      compare(texts[row], {label.data(), label.size()}, metrics);
    }
    return metrics;
  };
}

std::int64_t Ocr::frames() const { return network_.scope()[logits_].shape()[1]; }

}  // namespace millstream
