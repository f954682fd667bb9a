#pragma once

#include <string>

/// A SQuAD file with one paragraph and one question. The texts must need no escapes.
inline std::string one_question(const std::string& context, const std::string& question,
                                const std::string& answer, int start) {
  return R"({"data": [{"paragraphs": [{"context": ")" + context + R"(", "qas": [{"id": "q1", "question": ")" +
         question + R"(", "answers": [{"text": ")" + answer + R"(", "answer_start": )" +
         std::to_string(start) + "}]}]}]}]}";
}

/// A sample as PaddlePaddle's featurizer writes it, for "When did the mill burn?" on "Mira built the mill. It
/// burned in 1901."
inline std::string paddle_sample(int start = 3, int end = 3) {
  return R"({"question": [7, 8, 4, 5, 9, 10], "context": [11, 12, 4, 5, 6, 2, 13, 14, 15, 16, 6, 2], "sent_lengths": [6, 6],
             "same_as_question_word": [0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0], "repeated_words": [0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1],
             "repeated_intensity": [0, 0, 0, 0, 1.0, 1, 0, 0, 0, 0, 1, 1], "qa_id": "q1", "ans_sentence": 1, "ans_start": )" +
         std::to_string(start) + R"(, "ans_end": )" + std::to_string(end) + "}";
}
