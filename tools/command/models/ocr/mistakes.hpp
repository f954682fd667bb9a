#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "millstream/tasks/ocr.hpp"

namespace millstream::command {

/// How a word's image was read.
struct WordReading {
  Json json() const;

  std::string image;
  std::string text;
  double confidence = 0;
  std::string label;   ///< May be empty,
  std::string origin;  ///< and so may this.
};

/// Keeps the readings with the most edits per symbol, case aside, and, among equals, the surest. Many turn
/// out to be mistakes in the labels.
class WorstMistakes {
 public:
  explicit WorstMistakes(std::size_t count) : count_(count) {}

  void consider(const Ocr::Prediction& prediction, std::string_view label, Origin origin);
  /// The worst first, with their images' paths from the list that was read.
  std::vector<WordReading> in(const Reader<Example<File, std::string>>& list) const;

 private:
  std::size_t count_;
  std::multimap<std::pair<double, double>, WordReading, std::greater<>> worst_;
};

}  // namespace millstream::command
