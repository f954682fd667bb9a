#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millstream/readers/symbols.hpp"

namespace millstream {

/// The layout of a dictionary's text file.
enum class DictionaryFormat : std::uint8_t {
  counted,  ///< Each line is a symbol, a tab and its count.
  plain,    ///< Each line is a symbol, as for PaddleOCR and MMOCR.
};

/// Chooses the symbols that go into a new `LabelDictionary`, or are added to an existing one.
struct DictionaryOptions {
  /// How labels are split into symbols. A dictionary that is extended also keeps the rules that it has.
  SymbolRules rules;
  /// A symbol that was counted fewer times than this is left out.
  std::uint64_t min_count = 1;
  /// The symbols to include, in this order, in place of the counted symbols. If it is empty, the counted
  /// symbols are used. It may not hold a line break.
  std::string alphabet;
  /// Includes a space, whether or not the labels have one.
  bool space = false;
};

/// The options of `LabelDictionary::load`.
struct DictionaryLoadOptions {
  /// Adds a space after the last line if the file has none, as PaddleOCR's `use_space_char` does.
  bool space = false;
};

/// Maps the symbols of text labels to the ids that a recogniser predicts. A symbol's id is its index in the
/// list, and the entry `<unk>` stands for every symbol that is not listed. A dictionary is immutable, cheap
/// to copy and safe to share between threads.
///
///     const auto dictionary = LabelDictionary::build(label_list("gt.txt"));
///     dictionary.decode(dictionary.encode("OPEN"));
class LabelDictionary {
 public:
  /// The entry that stands for every symbol that a dictionary does not list.
  static constexpr std::string_view unknown_symbol = "<unk>";

  /// Makes a dictionary of the counted symbols, commonest first, followed by `<unk>`.
  explicit LabelDictionary(const SymbolCounter& counter, const DictionaryOptions& options = {});

  /// Reads one pass of `examples`, opened with `open`, and makes a dictionary of the symbols of their labels.
  /// Call it before `decode_image` in the chain, so that no image is read.
  template <class Input>
  static LabelDictionary build(const Reader<Example<Input, std::string>>& examples,
                               const DictionaryOptions& options = {}, const OpenOptions& open = {}) {
    SymbolCounter counter;
    counter.add(examples, open);
    return LabelDictionary(counter, options);
  }

  /// Returns a copy with the new symbols appended. Every id stays as it is, so a trained model remains valid.
  /// The symbols that `counter` has seen take its counts.
  LabelDictionary extended(const SymbolCounter& counter, const DictionaryOptions& options = {}) const;

  /// Reads a dictionary's file, in either `DictionaryFormat`. The ids follow the order of the lines, and
  /// `<unk>` is appended if it is absent. Throws an `Error` if the file cannot be read or is malformed.
  static LabelDictionary load(const std::filesystem::path& path, DictionaryLoadOptions options = {});
  /// Reads a dictionary from the text of its file, in either `DictionaryFormat`. Errors call the text `name`.
  static LabelDictionary parse(std::string_view text, std::string_view name);
  /// Writes the dictionary to a local file, and replaces any file of that name.
  void save(const std::filesystem::path& path, DictionaryFormat format = DictionaryFormat::counted) const;
  /// The text of the dictionary's file. In either format, `parse` recovers the same ids and rules from it.
  std::string text(DictionaryFormat format = DictionaryFormat::counted) const;
  /// The format of the text that the dictionary was read from, or `counted` if it was built.
  DictionaryFormat format() const;

  /// The number of ids, including that of `<unk>`. A CTC model uses this number as the id of its blank.
  std::int32_t size() const;
  /// The symbols and their counts, indexed by id.
  std::span<const SymbolCount> entries() const;
  /// The id of `<unk>`, which is not the last id if the dictionary has been extended.
  std::int32_t unknown_id() const;
  /// The rules by which `encode` splits a label into symbols.
  SymbolRules rules() const;

  /// The id of one symbol, as `rules().split` gives it, or `unknown_id()` if the symbol is not listed.
  std::int32_t id_of(const std::string& symbol) const;
  /// Splits a label into symbols, and returns their ids. Throws an `Error` if the label is not UTF-8.
  std::vector<std::int32_t> encode(std::string_view label) const;
  /// Joins the symbols of `ids` into a UTF-8 text. `<unk>` becomes U+FFFD, so that it is one character.
  /// Throws `std::out_of_range` for an id that the dictionary does not have.
  std::string decode(std::span<const std::int32_t> ids) const;
  /// The counted symbols that `encode` would turn into `<unk>`, commonest first.
  std::vector<SymbolCount> missing(const SymbolCounter& counter) const;

 private:
  struct Table;
  explicit LabelDictionary(Table table);

  std::shared_ptr<const Table> table_;
};

}  // namespace millstream
