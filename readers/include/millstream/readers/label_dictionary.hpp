#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millstream/readers/example.hpp"

namespace millstream {

struct SymbolCount {
  std::string symbol;
  std::uint64_t count = 0;

  bool operator==(const SymbolCount&) const = default;
};

/// Counts the symbols of labels. A symbol is a Unicode code point, after NFC.
class SymbolCounter {
 public:
  void add(std::string_view label);

  /// Adds every label of one pass.
  template <class Input>
  void add(const Reader<Example<Input, std::string>>& examples, const OpenOptions& options = {}) {
    auto run = examples.open(options);
    for (const auto& example : run) {
      try {
        add(example.label);
      } catch (...) {
        std::rethrow_exception(detail::blame(run.origin(), "dictionary"));
      }
    }
  }

  /// By falling count, and by code point among equals.
  std::vector<SymbolCount> sorted() const;

 private:
  std::vector<std::uint64_t> counts_;  // By code point.
};

/// Gives each symbol an id, its place in the list. One entry, "<unk>", stands for all that are not
/// listed. A dictionary is immutable and cheap to copy.
///
///     const auto dictionary = LabelDictionary::build(label_list("gt.txt"));
///     dictionary.decode(dictionary.encode("OPEN"));
class LabelDictionary {
 public:
  static constexpr std::string_view unknown_symbol = "<unk>";

  /// The counted symbols, commonest first, and then "<unk>".
  explicit LabelDictionary(const SymbolCounter& counter);

  template <class Input>
  static LabelDictionary build(const Reader<Example<Input, std::string>>& examples,
                               const OpenOptions& options = {}) {
    SymbolCounter counter;
    counter.add(examples, options);
    return LabelDictionary(counter);
  }

  /// Keeps every id and appends the new symbols. Those that were counted take their new counts.
  LabelDictionary extended(const SymbolCounter& counter) const;

  // The file has one line per entry: the symbol, a tab and its count.
  static LabelDictionary load(const std::filesystem::path& path);
  /// `name` stands for the text in errors.
  static LabelDictionary parse(std::string_view text, std::string_view name);
  void save(const std::filesystem::path& path) const;
  std::string text() const;

  /// Counts "<unk>". A CTC model uses this number as the id of its blank.
  std::int32_t size() const;
  std::span<const SymbolCount> entries() const;
  std::int32_t unknown_id() const;

  std::vector<std::int32_t> encode(std::string_view label) const;
  /// "<unk>" comes out as U+FFFD, so that each id is one character.
  std::string decode(std::span<const std::int32_t> ids) const;
  /// The counted symbols that `encode` would turn into "<unk>".
  std::vector<SymbolCount> missing(const SymbolCounter& counter) const;

 private:
  struct Table;
  explicit LabelDictionary(Table table);

  std::shared_ptr<const Table> table_;
};

}  // namespace millstream
