#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "millstream/pipeline/tensor.hpp"

namespace millstream {

/// A table with a row for each word of a data set's vocabulary, and then one for each spare word. Those are
/// GloVe's own, and serve the words that the data set did not have. Copies are cheap.
class WordVectors {
 public:
  static constexpr const char* vocabulary_file = "vocab.txt";
  static constexpr const char* embeddings_file = "embeddings.npy";
  static constexpr const char* spare_words_file = "spare_vocab.txt";
  static constexpr const char* spare_vectors_file = "spare_embeddings.npy";
  static constexpr std::int32_t unknown = 0;
  static constexpr std::int32_t end_of_sentence = 2;

  /// `table` is float32 [words, dimensions].
  WordVectors(std::vector<std::string> vocabulary, std::vector<std::string> spare, const Tensor& table);
  /// The vocabulary is <UNK>, <SOS>, <EOS>, <PAD> and `words`. A word that the file lacks gets the vector of
  /// one like it, or else zeros. The file's first `spare` words are the spare ones.
  static WordVectors from_glove(const std::string& path, const std::vector<std::string>& words,
                                std::size_t spare);
  /// The same vocabulary, with the spare words that `words` need from the whole file. Throws an Error if it
  /// is seen to be another file than these vectors came from.
  WordVectors with_glove(const std::string& path, const std::vector<std::string>& words) const;

  /// From a folder that `prepare_squad` or PaddlePaddle's featurizer wrote.
  static WordVectors load(const std::filesystem::path& folder);
  /// The vocabulary is written last.
  void save(const std::filesystem::path& folder) const;

  /// The word's row; or that of the spare word that `from_glove` would have given it; or `unknown`.
  std::int32_t id(const std::string& word) const;

  const std::vector<std::string>& vocabulary() const;
  const std::vector<std::string>& spare() const;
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
