#include "mistakes.hpp"

#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream::command {

Json WordReading::json() const {
  std::vector<Json::Member> members{{"image", image}, {"text", text}, {"confidence", confidence}};
  if (!label.empty()) members.push_back({"label", label});
  if (!origin.empty()) members.push_back({"origin", origin});
  return members;
}

void WorstMistakes::consider(const Ocr::Prediction& prediction, std::string_view label, Origin origin) {
  const auto& [text, confidence] = prediction;
  if (count_ == 0 || detail::symbols_of(text) == detail::symbols_of(label)) return;
  const auto folded = [](std::string_view word) { return detail::to_utf8(detail::case_folded(word)); };
  const double error = edit_scores(folded(text), folded(label)).values().at("error");
  worst_.emplace(std::pair(error, confidence),
                 WordReading{{}, text, confidence, std::string(label), to_string(origin)});
  if (worst_.size() > count_) worst_.erase(std::prev(worst_.end()));
}

std::vector<WordReading> WorstMistakes::in(const Reader<Example<File, std::string>>& list) const {
  std::vector<WordReading> readings;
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
    for (const std::size_t place : found->second) readings[place].image = detail::without_secrets(file.path);
  }
  return readings;
}

}  // namespace millstream::command
