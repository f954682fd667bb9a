#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "millstream/pipeline/reader.hpp"

namespace millstream {

/// A question about a text.
struct SquadQuestion {
  std::size_t bytes() const { return sizeof *this + context.size() + question.size(); }

  std::string context;
  std::string question;
  std::string id;
  std::vector<std::string> answers;
  std::size_t answer_start = 0;      ///< Of the first answer, in bytes.
  std::size_t repaired_answers = 0;  ///< Those that were found elsewhere than the file says.
};

enum class Answers : std::uint8_t { ignored, required };

/// The questions of a file in SQuAD v1.1's layout or Hugging Face's flat one, plain or gzip, which is read at
/// once. An answer that is not at its offset is taken from its nearest match. A question fails, with its id,
/// if it or its context has no word, or if a required answer is missing or not in the context.
Reader<SquadQuestion> squad_questions(const std::string& path, Answers answers = Answers::required);

/// The words of the questions and their contexts by falling count, where a context counts once for each
/// question. If bad questions are skipped, it is in silence.
std::vector<std::string> squad_words(const std::vector<Reader<SquadQuestion>>& sets,
                                     const OpenOptions& open = {});

/// By SQuAD's official rules, from 0 to 1. Each is the best over the right answers.
struct SquadScore {
  double exact_match = 0;
  double f1 = 0;
};

SquadScore squad_score(std::string_view prediction, const std::vector<std::string>& answers);

struct SquadFiles {
  std::string train;
  std::string dev;  ///< May be empty.
  std::string glove;
};

struct SquadOptions {
  std::size_t spare_words = 100'000;  ///< As in WordVectors.
};

struct PreparedSquad {
  std::uint64_t train_samples = 0;
  std::uint64_t dev_samples = 0;
  std::uint64_t words = 0;
  std::uint64_t words_without_vector = 0;
  std::uint64_t dimensions = 0;
  std::uint64_t repaired_answers = 0;
};

/// Writes the word vectors, and a sample for each question in train/ and dev/. They replace those of an
/// earlier call, but only once all the input has proved sound. Other files by those names are an Error.
PreparedSquad prepare_squad(const SquadFiles& files, const std::filesystem::path& folder,
                            const SquadOptions& options = {}, const OpenOptions& open = {});

namespace detail {

/// All of a file or pipe, plain or gzip. Throws an Error that names it if it is over `limit` bytes, or not
/// UTF-8.
std::string read_whole_text(const std::string& path, std::size_t limit, const std::string& encoding = {});
/// What an error about a question starts with.
std::string question_named(const std::string& id);

}  // namespace detail
}  // namespace millstream
