#include "millstream/readers/label_dictionary.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "millstream/pipeline/detail/files.hpp"
#include "text/dictionary_file.hpp"

namespace millstream {

struct LabelDictionary::Table {
  /// An entry that is spelt as the rules give it comes before one that they would only turn into it, such as
  /// a compatibility ideograph, or a capital when case is folded.
  explicit Table(detail::DictionaryFile contents) : file(std::move(contents)) {
    const auto count = static_cast<std::int32_t>(file.entries.size());
    for (std::int32_t id = 0; id < count; ++id) ids.emplace(file.entries[id].symbol, id);
    for (std::int32_t id = 0; id < count; ++id) add_alias(id);
  }

  void add_alias(std::int32_t id) {
    const std::vector<std::string> symbols = file.rules.split(file.entries[id].symbol);
    if (symbols.size() == 1) ids.emplace(symbols.front(), id);
  }

  /// Appends the symbol, unless it has an id.
  void include(const std::string& symbol) {
    if (ids.emplace(symbol, file.entries.size()).second) file.entries.push_back({symbol});
  }

  void include(const SymbolCounter& counter, const DictionaryOptions& options) {
    detail::require(options.alphabet.find_first_of("\r\n") == std::string::npos,
                    "an alphabet may not hold a line break");
    for (const std::string& symbol : file.rules.split(options.alphabet)) include(symbol);
    for (const auto& [symbol, count] : counter.sorted(file.rules)) {
      if (options.alphabet.empty() && count >= options.min_count) include(symbol);
      if (const auto found = ids.find(symbol); found != ids.end()) file.entries[found->second].count = count;
    }
    if (options.space) include(" ");
  }

  static Table of(const SymbolCounter& counter, const DictionaryOptions& options) {
    Table table(detail::DictionaryFile{.rules = options.rules});
    table.include(counter, options);
    return table;
  }

  detail::DictionaryFile file;
  std::unordered_map<std::string, std::int32_t> ids;
  std::int32_t unknown_id = 0;
};

LabelDictionary::LabelDictionary(Table table) {
  table.include(std::string(unknown_symbol));
  table.unknown_id = table.ids.at(std::string(unknown_symbol));
  table_ = std::make_shared<const Table>(std::move(table));
}

LabelDictionary::LabelDictionary(const SymbolCounter& counter, const DictionaryOptions& options)
    : LabelDictionary(Table::of(counter, options)) {}

LabelDictionary LabelDictionary::extended(const SymbolCounter& counter,
                                          const DictionaryOptions& options) const {
  detail::DictionaryFile file = table_->file;
  file.rules = {rules().graphemes || options.rules.graphemes, rules().fold_case || options.rules.fold_case};
  Table table(std::move(file));
  table.include(counter, options);
  return LabelDictionary(std::move(table));
}

LabelDictionary LabelDictionary::load(const std::filesystem::path& path, DictionaryLoadOptions options) {
  Table table(detail::DictionaryFile::read(detail::LineReader(path)));
  if (options.space) table.include(" ");
  return LabelDictionary(std::move(table));
}

LabelDictionary LabelDictionary::parse(std::string_view text, std::string_view name) {
  return LabelDictionary(
      Table(detail::DictionaryFile::read(detail::LineReader::of_text(text, std::string(name)))));
}

void LabelDictionary::save(const std::filesystem::path& path, DictionaryFormat format) const {
  detail::replace_file(path, text(format));
}

std::string LabelDictionary::text(DictionaryFormat format) const { return table_->file.text(format); }
DictionaryFormat LabelDictionary::format() const { return table_->file.format; }
std::int32_t LabelDictionary::size() const { return static_cast<std::int32_t>(entries().size()); }
std::span<const SymbolCount> LabelDictionary::entries() const { return table_->file.entries; }
std::int32_t LabelDictionary::unknown_id() const { return table_->unknown_id; }
SymbolRules LabelDictionary::rules() const { return table_->file.rules; }

std::int32_t LabelDictionary::id_of(const std::string& symbol) const {
  const auto found = table_->ids.find(symbol);
  return found != table_->ids.end() ? found->second : unknown_id();
}

std::vector<std::int32_t> LabelDictionary::encode(std::string_view label) const {
  std::vector<std::int32_t> ids;
  ids.reserve(label.size());
  for (const std::string& symbol : rules().split(label)) ids.push_back(id_of(symbol));
  return ids;
}

std::string LabelDictionary::decode(std::span<const std::int32_t> ids) const {
  std::string text;
  for (const std::int32_t id : ids)
    text += id == unknown_id() ? "\uFFFD" : table_->file.entries.at(id).symbol;
  return text;
}

std::vector<SymbolCount> LabelDictionary::missing(const SymbolCounter& counter) const {
  std::vector<SymbolCount> symbols = counter.sorted(rules());
  std::erase_if(symbols, [this](const SymbolCount& entry) { return table_->ids.contains(entry.symbol); });
  return symbols;
}

}  // namespace millstream
