#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace millstream::detail {

/// What is compared of two words that end alike.
struct WordLooks {
  explicit WordLooks(std::string_view word);
  /// From 0 to 4.
  int points(const WordLooks& other) const;

  bool capital;
  std::u32string head;  ///< The first four letters, in lower case.
  std::int64_t length;
  std::string ending;  ///< The last five letters; empty if there are fewer.
};

/// The words whose vectors may stand for a word, in the order they are tried.
struct StandIns {
  explicit StandIns(const std::string& word);

  std::vector<std::string> first;
  std::optional<WordLooks> looks;  ///< Then, for a long word, the likest of those with its ending.
  std::vector<std::string> last;
};

/// Words that have vectors, in the order of their file.
class Lexicon {
 public:
  explicit Lexicon(std::vector<std::string> words);

  /// The place of the word, or else of the one that is to stand for it.
  std::optional<std::int32_t> closest(const std::string& word) const;
  const std::vector<std::string>& words() const { return words_; }

 private:
  std::vector<std::string> words_;
  std::unordered_map<std::string, std::int32_t> places_;
  std::unordered_map<std::string, std::vector<std::pair<std::int32_t, WordLooks>>> by_ending_;
};

}  // namespace millstream::detail
