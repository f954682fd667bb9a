#include "ocr_readings.hpp"

#include <fmt/format.h>

#include "millstream/readers/detail/text.hpp"

namespace millstream::command {

void set_decoding(AnyModel& model, const Decoding& flags, const Common& common) {
  if (!flags.beam && flags.lexicon.empty()) return;
  auto* ocr = std::get_if<Ocr>(&model);
  if (ocr == nullptr) throw std::invalid_argument("--beam and --lexicon are for ocr models");
  ocr->set_beam(flags.beam.value_or(1));
  if (flags.lexicon.empty()) return;
  const std::vector<std::size_t> left_out =
      ocr->set_lexicon(WordList::load(flags.lexicon, common.list.encoding));
  if (!left_out.empty()) {
    log(fmt::format(
        "{}:{}: warning: the model's dictionary cannot spell the word; words left out for that: {}",
        flags.lexicon, left_out.front() + 1, left_out.size()));
  }
}

void WorstMistakes::consider(const Ocr::Prediction& prediction, std::string_view label, Origin origin) {
  const auto& [text, confidence] = prediction;
  if (count_ == 0 || detail::symbols_of(text) == detail::symbols_of(label)) return;
  const auto folded = [](std::string_view word) { return detail::to_utf8(detail::case_folded(word)); };
  const double error = edit_scores(folded(text), folded(label)).values().at("error");
  worst_.emplace(std::pair(error, confidence),
                 Report::Reading{{}, text, confidence, std::string(label), to_string(origin)});
  if (worst_.size() > count_) worst_.erase(std::prev(worst_.end()));
}

std::vector<Report::Reading> WorstMistakes::in(const Reader<Example<File, std::string>>& list) const {
  std::vector<Report::Reading> readings;
  std::map<std::pair<std::string, std::u32string>, std::vector<std::size_t>> places;
  for (const auto& [badness, reading] : worst_) {
    places[{reading.origin, detail::case_folded(reading.label)}].push_back(readings.size());
    readings.push_back(reading);
  }
  // Batches hold no paths.
  auto entries =
      list.open({.threads = 1, .on_error = OnError::skip, .max_skipped = 1, .on_skip = [](const Error&) {}});
  for (const auto& [file, label] : entries) {
    const auto found = places.find({to_string(entries.origin()), detail::case_folded(label)});
    if (found == places.end()) continue;
    for (const std::size_t place : found->second) readings[place].image = file.path;
  }
  return readings;
}

}  // namespace millstream::command
