#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "millstream/command/common.hpp"
#include "millstream/datasets/label_list.hpp"
#include "millstream/readers/label_dictionary.hpp"

namespace millstream::command {

/// Throws an Error for a folder, an image or an archive that was given in place of a label list.
void expect_label_list(const std::string& path);

/// A label list that has been read through once, so that a bad line stops a command before its real work.
struct SurveyedList {
  /// Warns of labels that are empty or doubtful, and throws an Error if there is none.
  SurveyedList(const std::string& path, const Common& common);

  void warn_of_unknown_symbols(const LabelDictionary& dictionary) const;

  std::string path;
  Reader<Example<File, std::string>> words;
  std::uint64_t count = 0;
  SymbolCounter symbols;
};

/// Adds a list's labels to `symbols`, and returns their number. Warns of labels that are empty or
/// doubtful, and throws an Error if there is none. With --on-error skip, `skip` is told of the lines that
/// cannot be read.
std::uint64_t count_symbols(const std::string& path, const Common& common, SymbolCounter& symbols,
                            const std::function<void(const Error&)>& skip);

void warn_of_unknown_symbols(const std::string& path, const LabelDictionary& dictionary,
                             const SymbolCounter& symbols);
/// The lines that keep their ids, but that no label can be encoded to.
std::vector<std::int32_t> idle_entries(const LabelDictionary& dictionary);
void warn_of_idle_entries(const std::string& path, const LabelDictionary& dictionary);

}  // namespace millstream::command
