#include "millstream/readers/label_dictionary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <unordered_map>
#include <utility>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/detail/line_reader.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream {
namespace {

/// Past the last code point, so that "<unk>" can be filed with the rest.
constexpr char32_t unknown_key = 0x110000;

char32_t key_of(const std::string& symbol) {
  if (symbol == LabelDictionary::unknown_symbol) return unknown_key;
  const std::u32string points = detail::symbols_of(symbol);
  if (points.size() != 1) throw Error(fmt::format("'{}' is not one symbol", symbol));
  return points[0];
}

SymbolCount parse_entry(std::string_view line) {
  detail::check_text(line);
  // The symbol may itself be a space or a tab, so only what follows the count is trimmed.
  line = line.substr(0, line.find_last_not_of(" \t") + 1);
  const std::size_t tab = line.rfind('\t');
  if (tab == std::string_view::npos) throw Error("expected a symbol, a tab and a count");

  SymbolCount entry{std::string(line.substr(0, tab))};
  const std::string_view count = detail::trim(line.substr(tab));
  const auto [end, failure] = std::from_chars(count.begin(), count.end(), entry.count);
  if (failure != std::errc() || end != count.end()) throw Error(fmt::format("'{}' is not a count", count));
  return entry;
}

}  // namespace

void SymbolCounter::add(std::string_view label) {
  const auto count = [this](char32_t symbol) {
    if (symbol == '\n' || symbol == '\r') throw Error("a label may not hold a line break");
    if (symbol >= counts_.size()) counts_.resize(symbol + 1);
    ++counts_[symbol];
  };
  if (detail::is_ascii(label)) {
    std::ranges::for_each(label, count);
  } else {
    std::ranges::for_each(detail::symbols_of(label), count);
  }
}

std::vector<SymbolCount> SymbolCounter::sorted() const {
  std::vector<SymbolCount> entries;
  for (char32_t symbol = 0; symbol < counts_.size(); ++symbol) {
    if (counts_[symbol] > 0) entries.push_back({detail::to_utf8(symbol), counts_[symbol]});
  }
  // UTF-8 sorts as its code points do.
  std::ranges::sort(entries, [](const SymbolCount& a, const SymbolCount& b) {
    return a.count != b.count ? a.count > b.count : a.symbol < b.symbol;
  });
  return entries;
}

struct LabelDictionary::Table {
  /// The entry's id, which is a new one unless its symbol is already listed.
  std::int32_t insert(const SymbolCount& entry) {
    const auto [place, added] = ids.emplace(key_of(entry.symbol), entries.size());
    if (added) entries.push_back(entry);
    return place->second;
  }

  static Table of(const SymbolCounter& counter) {
    Table table;
    for (const SymbolCount& entry : counter.sorted()) table.insert(entry);
    table.insert({std::string(unknown_symbol)});
    return table;
  }

  static Table read(detail::LineReader lines) {
    Table table;
    const std::string name(lines.origin().file);
    while (const auto line = lines.next()) {
      if (detail::trim(*line).empty()) continue;
      const auto next_id = static_cast<std::int32_t>(table.entries.size());
      if (const Origin due{name, next_id + 1ULL}; due.line != lines.origin().line) {
        throw Error(due, {}, "the line is blank, but each line's number is its symbol's id");
      }
      try {
        const SymbolCount entry = parse_entry(*line);
        if (const std::int32_t id = table.insert(entry); id != next_id) {
          throw Error(fmt::format("'{}' is already on line {}", entry.symbol, id + 1));
        }
      } catch (const Error& error) {
        throw Error(lines.origin(), {}, error.cause(), error.hint());
      }
    }
    if (!table.ids.contains(unknown_key)) {
      throw Error({name}, {}, "the dictionary has no <unk>", "add a last line with <unk>, a tab and 0");
    }
    return table;
  }

  std::vector<SymbolCount> entries;
  std::unordered_map<char32_t, std::int32_t> ids;
};

LabelDictionary::LabelDictionary(Table table) : table_(std::make_shared<const Table>(std::move(table))) {}

LabelDictionary::LabelDictionary(const SymbolCounter& counter) : LabelDictionary(Table::of(counter)) {}

LabelDictionary LabelDictionary::extended(const SymbolCounter& counter) const {
  Table table = *table_;
  for (const SymbolCount& entry : counter.sorted()) {
    const std::int32_t id = table.insert(entry);
    table.entries[id].count = entry.count;
  }
  return LabelDictionary(std::move(table));
}

LabelDictionary LabelDictionary::load(const std::filesystem::path& path) {
  return LabelDictionary(Table::read(detail::LineReader(path)));
}

LabelDictionary LabelDictionary::parse(std::string_view text, std::string_view name) {
  return LabelDictionary(Table::read(detail::LineReader::of_text(text, std::string(name))));
}

void LabelDictionary::save(const std::filesystem::path& path) const { detail::replace_file(path, text()); }

std::string LabelDictionary::text() const {
  std::string text;
  for (const SymbolCount& entry : entries()) text += fmt::format("{}\t{}\n", entry.symbol, entry.count);
  // As the first symbol, U+FEFF would be dropped as a byte order mark, so it gets one before it.
  return text.starts_with("\uFEFF") ? "\uFEFF" + text : text;
}

std::int32_t LabelDictionary::size() const { return static_cast<std::int32_t>(table_->entries.size()); }
std::span<const SymbolCount> LabelDictionary::entries() const { return table_->entries; }
std::int32_t LabelDictionary::unknown_id() const { return table_->ids.at(unknown_key); }

std::vector<std::int32_t> LabelDictionary::encode(std::string_view label) const {
  std::vector<std::int32_t> ids;
  ids.reserve(label.size());
  for (const char32_t symbol : detail::symbols_of(label)) {
    const auto found = table_->ids.find(symbol);
    ids.push_back(found != table_->ids.end() ? found->second : unknown_id());
  }
  return ids;
}

std::string LabelDictionary::decode(std::span<const std::int32_t> ids) const {
  std::string text;
  for (const std::int32_t id : ids) text += id == unknown_id() ? "\uFFFD" : table_->entries.at(id).symbol;
  return text;
}

std::vector<SymbolCount> LabelDictionary::missing(const SymbolCounter& counter) const {
  std::vector<SymbolCount> symbols = counter.sorted();
  std::erase_if(symbols,
                [this](const SymbolCount& entry) { return table_->ids.contains(key_of(entry.symbol)); });
  return symbols;
}

}  // namespace millstream
