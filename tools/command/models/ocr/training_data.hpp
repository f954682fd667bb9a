#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lists.hpp"
#include "train_flags.hpp"

namespace millstream::command {

/// The lists and rendered words of one pass.
class OcrTrainingData {
 public:
  OcrTrainingData(const TrainOcr& flags, const Common& common);

  const SymbolCounter& symbols() const { return symbols_; }
  std::uint64_t count() const { return listed_ + (rendered_ ? rendered_->count : 0); }

  Reader<Batch> batches(const Ocr& ocr, const Common& common) const;
  void warn_of_unknown_symbols(const LabelDictionary& dictionary) const;

 private:
  Reader<Example<File, std::string>> listed_words() const;

  const TrainOcr* flags_;
  std::vector<SurveyedList> lists_;
  std::uint64_t listed_ = 0;
  std::optional<RenderOptions> rendered_;
  SymbolCounter word_symbols_;
  SymbolCounter symbols_;
};

}  // namespace millstream::command
