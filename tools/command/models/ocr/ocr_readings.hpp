#pragma once

#include <map>
#include <utility>

#include "verbs/models.hpp"

// What `eval` and `infer` do for the OCR model alone.
namespace millstream::command {

/// Throws std::invalid_argument if flags are set that the model has no use for.
void set_decoding(AnyModel& model, const Decoding& flags, const Common& common);

/// Keeps the readings with the most edits per symbol, case aside, and, among equals, the surest. Many turn
/// out to be mistakes in the labels.
class WorstMistakes {
 public:
  explicit WorstMistakes(std::size_t count) : count_(count) {}

  void consider(const Ocr::Prediction& prediction, std::string_view label, Origin origin);
  /// The worst first, with their images' paths from the list that was read.
  std::vector<Report::Reading> in(const Reader<Example<File, std::string>>& list) const;

 private:
  std::size_t count_;
  std::multimap<std::pair<double, double>, Report::Reading, std::greater<>> worst_;
};

}  // namespace millstream::command
