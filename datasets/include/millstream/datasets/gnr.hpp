#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "millstream/datasets/squad.hpp"
#include "millstream/datasets/word_vectors.hpp"
#include "millstream/pipeline/columns.hpp"
#include "millstream/pipeline/reader.hpp"

namespace millstream {

/// A question and its context, as word ids and features for the Globally Normalized Reader. The ids are rows
/// of a WordVectors table. Samples that PaddlePaddle prepared have no `text`, `spans` or `answers`.
struct GnrSample {
  /// Returns the size that counts against a run's memory limit.
  std::size_t bytes() const {
    return sizeof *this + 4 * (question.size() + 6 * context.size()) + text.size();
  }

  std::string id;                      ///< The question's id in its SQuAD file.
  std::vector<std::int32_t> question;  ///< The ids of the question's words.
  /// The ids of the context's words, with `WordVectors::end_of_sentence` after each sentence.
  ///
  /// A sentence ends at a free-standing full stop, question mark or the like, in any script, together with
  /// its closing quotes. It goes on if the next word starts in lower case, or is a comma, colon, semicolon or
  /// dash. A sentence also ends at a blank line, and after 400 words.
  std::vector<std::int32_t> context;
  /// The number of ids in each sentence of `context`, including the one that closes it.
  std::vector<std::int32_t> sentence_lengths;
  /// For each id of `context`, 1 if the question has that word, whatever its case, and otherwise 0.
  /// Punctuation and the words "a", "an", "the" and "of" always get 0.
  std::vector<float> same_as_question;
  /// For each id of `context`, 1 if the word occurs more than once in the context, and otherwise 0.
  /// Punctuation and the words "a", "an", "the" and "of" always get 0.
  std::vector<float> repeated;
  /// For each id of `context`, how often the word occurs there, scaled so that the rarest word has 0 and the
  /// commonest has 1. If all words are equally common, each has 0.
  std::vector<float> repeated_intensity;
  /// The sentence that holds the label, counted from 0. The label is the span of words that the first answer
  /// touches, without punctuation at its ends or a leading "a", "an", "the" or "of".
  std::int32_t sentence = 0;
  std::int32_t start = 0;  ///< The answer's first word, counted from 0 within its sentence.
  std::int32_t end = 0;    ///< The answer's last word, inclusive, counted from 0 within its sentence.

  std::string text;  ///< The original text of the context, from which answers are cut.
  /// Two byte offsets into `text` for each id of `context`: where the word begins, and where it ends.
  std::vector<std::int32_t> spans;
  std::vector<std::string> answers;  ///< The text of every accepted answer, for scoring.
};

/// Lets `batch` and `bucket` take GnrSample. The batch gets these columns:
/// - `question`: ragged int32 word ids.
/// - `documents`: the context's int32 word ids, nested by sentence.
/// - `same_as_question`, `repeated_words`, `repeated_intensity` and `capitalized`: float32 features of each
///   word, nested by sentence. `capitalized` is 1 for a word that starts with a capital.
/// - `sen_idx`, `start_idx` and `end_idx`: int32 [rows], the answer's sentence, its first word, and its last
///   word counted from the first.
/// - `id`, `text` and `spans`, which are ragged, and the nested `answers`.
void columns(const GnrSample& sample, Columns& out);

/// Gives a GnrSample for each `.json` file of a folder, such as the subfolder `train` that `prepare_squad`
/// writes. The file names pass through a shuffle buffer of the size `shuffle`, where 1 keeps them sorted, and
/// the files are then parsed in parallel. A file whose lengths disagree, or whose answer is out of range, is
/// a bad sample.
///
///     gnr_samples("data/train", 100'000) | gnr_buckets(32)
Reader<GnrSample> gnr_samples(const std::filesystem::path& folder, std::size_t shuffle = 1);

/// Returns a stage that batches GnrSample by the length of the context, so that an LSTM takes fewer steps.
/// Contexts of up to 100, 130, 170 and 240 ids, and longer ones, go into separate batches. A pass therefore
/// ends with up to five short batches.
std::function<Reader<Batch>(const Reader<GnrSample>&)> gnr_buckets(std::size_t batch_size);

namespace detail {

/// For training, no sentence ends inside the answer. Otherwise the answer has no say in what the network
/// sees, and its label stops at the end of its first sentence.
enum class Purpose : bool { testing, training };

/// Throws an Error if the question or its context has no word.
GnrSample featurize(const SquadQuestion& question, const WordVectors& vectors,
                    Purpose purpose = Purpose::testing);

/// The contents of a sample's file.
std::string to_json(const GnrSample& sample);

}  // namespace detail
}  // namespace millstream
