#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "millstream/model/gnr_network.hpp"
#include "millstream/pipeline/random.hpp"

/// A made-up sample for the question-answering network. Each sentence ends with its closing mark.
struct TinyQuestion {
  static constexpr std::int32_t vocabulary = 9;

  /// Three numbers that follow from the word.
  static float feature(std::int32_t word, int which) { return static_cast<float>((word + which) % 3) / 2; }

  std::vector<std::int32_t> question;
  std::vector<std::vector<std::int32_t>> sentences;
  std::array<std::int32_t, 3> answer;
};

inline std::vector<TinyQuestion> tiny_questions() {
  return {{{4, 5, 6}, {{7, 4, 8, 2}, {5, 2}, {6, 3, 1, 4, 2}}, {2, 1, 1}},
          {{8}, {{3, 8, 5, 2}}, {0, 0, 2}},
          {{1, 7, 7, 3}, {{4, 2}, {2}, {6, 7, 5, 8, 1, 3, 2}}, {0, 0, 0}}};
}

inline millstream::Tensor tiny_vectors() {
  millstream::Random random({3});
  std::vector<float> values(std::size_t{4} * TinyQuestion::vocabulary);
  for (float& value : values) value = static_cast<float>(random.normal());
  return millstream::Tensor::from(std::move(values), {TinyQuestion::vocabulary, 4});
}

inline millstream::Batch tiny_batch(const std::vector<TinyQuestion>& samples) {
  using millstream::Layout;
  using Numbers = std::vector<std::int32_t>;
  Numbers questions;
  Numbers words;
  std::array<Numbers, 3> cuts{Numbers{0}, Numbers{0}, Numbers{0}};  // Questions, documents and sentences.
  std::array<Numbers, 3> labels;
  for (const TinyQuestion& sample : samples) {
    questions.insert(questions.end(), sample.question.begin(), sample.question.end());
    for (const Numbers& sentence : sample.sentences) {
      words.insert(words.end(), sentence.begin(), sentence.end());
      cuts[2].push_back(static_cast<std::int32_t>(words.size()));
    }
    cuts[0].push_back(static_cast<std::int32_t>(questions.size()));
    cuts[1].push_back(cuts[2].back());
    for (int i = 0; i < 3; ++i) labels[i].push_back(sample.answer[i]);
  }

  const auto list = [](const auto& values) { return millstream::Tensor::from(values, {std::ssize(values)}); };
  std::vector<millstream::Column> columns{
      {list(questions), "question", Layout::ragged, list(cuts[0])},
      {list(words), "documents", Layout::nested, list(cuts[1]), list(cuts[2])}};
  for (int i = 0; i < 3; ++i) {
    std::vector<float> features(words.size());
    std::ranges::transform(words, features.begin(),
                           [i](std::int32_t word) { return TinyQuestion::feature(word, i); });
    columns.push_back({list(features),
                       std::array{"same_as_question", "repeated_words", "repeated_intensity"}[i],
                       Layout::nested, list(cuts[1]), list(cuts[2])});
    columns.push_back({list(labels[i]), std::array{"sen_idx", "start_idx", "end_idx"}[i]});
  }
  return {columns, std::vector<millstream::Origin>(samples.size())};
}
