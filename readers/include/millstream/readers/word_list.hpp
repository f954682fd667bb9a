#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace millstream {

/// Words or phrases for `rendered_words` to draw, or for a recogniser to choose its readings from.
struct WordList {
  /// Reads a file with a word or phrase on each line, in UTF-8 or an `encoding` that iconv knows. Spaces at
  /// the ends of a line are dropped, and the rest is taken as it is, so `Route 66` is a phrase and not a word
  /// with its count. Throws an `Error` if the file has no word, or looks like a table: it has a tab within a
  /// line, or most lines are quoted or end in a comma or a semicolon.
  static WordList load(const std::filesystem::path& path, const std::string& encoding = {});

  /// The words. Empty entries are ignored, and only keep the line numbers in errors right.
  std::vector<std::string> lines;
  /// The name by which errors refer to the list, such as its path.
  std::string name = "words";
};

namespace detail {
/// The word as it is, and in capitals, in small letters and with only a capital first.
std::vector<std::string> in_each_case(const std::string& word);
}  // namespace detail

}  // namespace millstream
