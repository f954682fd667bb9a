#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "millstream/pipeline/tensor.hpp"

namespace millstream {

/// Pretrained word vectors: a table with a row for each word of a data set's vocabulary, followed by a row
/// for each spare word. Spare words are extra entries of the GloVe file, which are kept for later texts that
/// use words outside the vocabulary. The object is immutable, cheap to copy and safe to share among threads.
class WordVectors {
 public:
  /// The file in a prepared folder that lists the vocabulary, one word to a line.
  static constexpr const char* vocabulary_file = "vocab.txt";
  /// The file in a prepared folder that holds the vocabulary's vectors.
  static constexpr const char* embeddings_file = "embeddings.npy";
  /// The optional file in a prepared folder that lists the spare words, one to a line.
  static constexpr const char* spare_words_file = "spare_vocab.txt";
  /// The optional file in a prepared folder that holds the spare words' vectors.
  static constexpr const char* spare_vectors_file = "spare_embeddings.npy";
  /// The id of `<UNK>`, which stands for a word that has no row.
  static constexpr std::int32_t unknown = 0;
  /// The id of `<EOS>`, which closes each sentence of a context.
  static constexpr std::int32_t end_of_sentence = 2;

  /// Takes a float32 `table` of the shape [words, dimensions], whose rows are those of `vocabulary` and then
  /// those of `spare`. Throws `std::invalid_argument` if the table has another type or number of rows.
  WordVectors(std::vector<std::string> vocabulary, std::vector<std::string> spare, const Tensor& table);
  /// Streams a GloVe text file, and builds the vocabulary `<UNK>`, `<SOS>`, `<EOS>`, `<PAD>` and `words`.
  /// The file's first `spare` words become the spare words. Throws an Error if the file is malformed.
  ///
  /// A word gets the vector of the first of these that the file has, or else zeros:
  /// 1. The word itself, and then its lower-case form.
  /// 2. For a word of over five characters, the most similar word with the same last five. A candidate scores
  ///    a point each for the case of its first letter, its first three letters, its first four, and a length
  ///    that differs by under five. The earliest in the file wins a tie.
  /// 3. For a word with no letter, `13`, `9`, `100` or `2.0`. For any other word, its capitalised form, and
  ///    then its part before the first full stop, slash, closing bracket or opening bracket.
  static WordVectors from_glove(const std::string& path, const std::vector<std::string>& words,
                                std::size_t spare);
  /// Returns vectors with this vocabulary and new spare words, which are chosen from the whole GloVe file to
  /// cover `words`. Throws an Error if the file is evidently not the original one: it has other dimensions,
  /// or another vector for the first spare word.
  WordVectors with_glove(const std::string& path, const std::vector<std::string>& words) const;

  /// Reads the vectors from a folder that `save`, `prepare_squad` or PaddlePaddle's featurizer wrote.
  /// Throws an Error if the words and the vectors do not match, or if a value is not finite.
  static WordVectors load(const std::filesystem::path& folder);
  /// Writes the two word lists and their vectors to `folder`. The vocabulary is written last, so `load`
  /// refuses a new folder whose saving was interrupted.
  void save(const std::filesystem::path& folder) const;

  /// Returns the row of `table()` for a word. A word outside the vocabulary gets the row of the closest spare
  /// word, by the rules of `from_glove`, or else `unknown`.
  std::int32_t id(const std::string& word) const;

  /// Returns the data set's words, in the order of their ids.
  const std::vector<std::string>& vocabulary() const;
  /// Returns the spare words, whose ids follow those of the vocabulary.
  const std::vector<std::string>& spare() const;
  /// Returns all the vectors, as float32 [vocabulary and spare words, dimensions].
  const Tensor& table() const;

 private:
  struct Contents;
  std::shared_ptr<const Contents> contents_;
};

namespace detail {

// A word to a line.
std::string word_lines(const std::vector<std::string>& words);
std::vector<std::string> parse_word_lines(std::string_view text);
std::vector<std::string> load_word_lines(const std::filesystem::path& path);

}  // namespace detail
}  // namespace millstream
