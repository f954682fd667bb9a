#pragma once

#include <cstdint>
#include <string>

#include "commands.hpp"
#include "millstream/datasets/label_list.hpp"
#include "millstream/readers/label_dictionary.hpp"

namespace millstream::command {

/// A label list that has been read through once, so that a bad line stops a command before its real work.
struct SurveyedList {
  /// Warns of lines whose label is empty, and throws an Error if no line has one.
  SurveyedList(const std::string& path, const Common& common);

  void warn_of_unknown_symbols(const LabelDictionary& dictionary) const;

  std::string path;
  Reader<Example<File, std::string>> words;
  std::uint64_t count = 0;
  SymbolCounter symbols;
};

/// Throws an Error for a pipe, which would seem empty the second time it was read.
void expect_rereadable(const std::string& path);

}  // namespace millstream::command
