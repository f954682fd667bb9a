#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace millstream {

/// Words or phrases, to render or to hold a recogniser to.
struct WordList {
  /// One a line, without the spaces at its ends, in UTF-8 or an `encoding` that iconv knows. Throws an Error
  /// if the file has none.
  static WordList load(const std::filesystem::path& path, const std::string& encoding = {});

  /// Empty ones are passed over. They only keep the numbers of the others, for errors to give.
  std::vector<std::string> lines;
  std::string name = "words";
};

namespace detail {
/// The word as it is, and in capitals, in small letters and with only a capital first.
std::vector<std::string> in_each_case(const std::string& word);
}  // namespace detail

}  // namespace millstream
