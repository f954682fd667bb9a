#pragma once

#include <string>
#include <vector>

#include "millstream/readers/detail/line_reader.hpp"
#include "millstream/readers/label_dictionary.hpp"

namespace millstream::detail {

/// What a dictionary's file says. The rules follow a tab on the line of "<unk>", since a line of their own
/// would move the ids.
struct DictionaryFile {
  static DictionaryFile read(LineReader lines);
  std::string text(DictionaryFormat as) const;

  std::vector<SymbolCount> entries;
  SymbolRules rules;
  DictionaryFormat format = DictionaryFormat::counted;
};

}  // namespace millstream::detail
