#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "millstream/readers/example.hpp"
#include "millstream/readers/file.hpp"

namespace millstream {

/// How a label is split into the symbols of a `LabelDictionary`. By default, the label is normalised to NFC,
/// and each code point is a symbol.
struct SymbolRules {
  /// Makes each grapheme cluster one symbol, such as a letter with all its marks.
  bool graphemes = false;
  /// Applies Unicode's full case folding first, so that "Maß" becomes m, a, s, s.
  bool fold_case = false;

  /// Splits a label into its symbols, each in UTF-8. Throws an `Error` if the label is not UTF-8.
  std::vector<std::string> split(std::string_view label) const;
  bool operator==(const SymbolRules&) const = default;
};

/// A symbol, in UTF-8, and the number of times that it occurs in the labels.
struct SymbolCount {
  std::string symbol;
  std::uint64_t count = 0;

  bool operator==(const SymbolCount&) const = default;
};

/// Counts the symbols of labels, to build or extend a `LabelDictionary`. One count serves any `SymbolRules`,
/// so you can choose the rules afterwards. A counter is not thread-safe; give each thread its own, and add
/// them up.
class SymbolCounter {
 public:
  /// Counts the symbols of one label. Throws an `Error` if it is not UTF-8 or holds a line break.
  void add(std::string_view label);

  /// Counts the symbols of every label in one pass of `examples`. An `Error` names the sample at fault.
  template <class Input>
  void add(const Reader<Example<Input, std::string>>& examples, const OpenOptions& options = {});

  SymbolCounter& operator+=(const SymbolCounter& other);

  /// The symbols under `rules` with their counts, commonest first, and by code point where counts are equal.
  std::vector<SymbolCount> sorted(SymbolRules rules = {}) const;

 private:
  // Grapheme clusters, from which the symbols under any rules follow.
  std::array<std::uint64_t, 128> ascii_{};
  std::unordered_map<std::u32string, std::uint64_t> others_;
};

template <class Input>
void SymbolCounter::add(const Reader<Example<Input, std::string>>& examples, const OpenOptions& options) {
  auto run = examples.open(options);
  for (const auto& example : run) {
    try {
      add(example.label);
    } catch (...) {
      std::rethrow_exception(detail::blame(run.origin(), "dictionary"));
    }
  }
}

/// @cond
extern template void SymbolCounter::add(const Reader<Example<File, std::string>>&, const OpenOptions&);
/// @endcond

}  // namespace millstream
