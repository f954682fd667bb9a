#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "millstream/pipeline/reader.hpp"

namespace millstream {

/// A question about a text, with its right answers if they are known.
struct SquadQuestion {
  /// Returns the size that counts against a run's memory limit.
  std::size_t bytes() const { return sizeof *this + context.size() + question.size(); }

  std::string context;  ///< The text that holds the answer, in UTF-8 and of at most 64 KiB.
  std::string question;
  std::string id;                    ///< The question's id in its file, which keys the predictions.
  std::vector<std::string> answers;  ///< Every accepted answer. Training uses the first.
  std::size_t answer_start = 0;      ///< The offset of the first answer in `context`, in bytes.
  std::size_t repaired_answers = 0;  ///< How many answers were not at the offset that the file gave.
};

/// Whether `squad_questions` reads the answers.
enum class Answers : std::uint8_t {
  ignored,  ///< Answers are not read, and may be absent, as for prediction.
  required  ///< A question needs at least one answer, and all its answers must occur in the context.
};

/// Gives the questions of a file in SQuAD v1.1's nested layout or in Hugging Face's flat one. The file may be
/// gzipped, and may have up to 1 GiB. This call reads it into memory, and throws an Error if it has neither
/// layout.
///
/// An answer that is not at its stated offset is taken from its nearest match in the context. A question is
/// a bad sample if it has no id, if it or its context is blank, or if a required answer is missing or does
/// not occur in the context.
Reader<SquadQuestion> squad_questions(const std::string& path, Answers answers = Answers::required);

/// Returns the distinct words of the questions and their contexts, commonest first, as a vocabulary for
/// `WordVectors::from_glove`. A context counts once for each of its questions. If `open` skips bad questions,
/// they are not reported.
///
/// Text in any script is split by Unicode's rules. Punctuation, hyphens and English clitics become words of
/// their own, while numbers and abbreviations stay whole. Words keep their case, and are put into NFC with
/// straight quotes.
std::vector<std::string> squad_words(const std::vector<Reader<SquadQuestion>>& sets,
                                     const OpenOptions& open = {});

/// SQuAD's two scores for one prediction. Each is the best over the question's right answers.
struct SquadScore {
  double exact_match = 0;  ///< 1 if the prediction has exactly the words of an answer, and otherwise 0.
  double f1 = 0;           ///< The F1 of the words that the prediction shares with an answer, from 0 to 1.
};

/// Scores a predicted answer as SQuAD's official script does, ignoring case, ASCII punctuation and the
/// English articles.
SquadScore squad_score(std::string_view prediction, const std::vector<std::string>& answers);

/// The input files of `prepare_squad`. Each may be gzipped.
struct SquadFiles {
  std::string train;  ///< The path of the training questions.
  std::string dev;    ///< The path of the test questions, or empty if there are none.
  std::string glove;  ///< The path of the word vectors, in GloVe's text format.
};

/// Options for `prepare_squad`.
struct SquadOptions {
  /// How many words from the start of the GloVe file are kept besides the vocabulary, so that a trained
  /// model has vectors for words that the data set lacks.
  std::size_t spare_words = 100'000;
};

/// What `prepare_squad` wrote.
struct PreparedSquad {
  std::uint64_t train_samples = 0;
  std::uint64_t dev_samples = 0;
  std::uint64_t words = 0;                 ///< The size of the vocabulary, with its four special entries.
  std::uint64_t words_without_vector = 0;  ///< The words that got zeros, since GloVe had nothing like them.
  std::uint64_t dimensions = 0;            ///< The length of a word vector.
  std::uint64_t repaired_answers = 0;      ///< The answers that were not at their stated offsets.
};

/// Prepares questions for the Globally Normalized Reader, as `millstream prepare squad` does. `folder` gets
/// the files of WordVectors, and the subfolders `train` and `dev` with a file for each question, which
/// `gnr_samples` reads.
///
/// All input is read and checked before anything is written. The output of an earlier call is replaced, but
/// other files with the same names cause an Error. `open` sets the threads and what a bad question does.
///
///     prepare_squad({.train = "train-v1.1.json", .glove = "glove.840B.300d.txt"}, "data");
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
