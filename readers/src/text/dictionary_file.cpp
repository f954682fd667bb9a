#include "text/dictionary_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "millstream/readers/detail/text.hpp"

namespace millstream::detail {
namespace {

constexpr std::string_view unknown_mark = LabelDictionary::unknown_symbol;

bool is_one_cluster(std::string_view text) { return graphemes_of(symbols_of(text)).size() == 1; }

/// One character, or a name in brackets, such as <unk> or [GO].
bool is_symbol(std::string_view text) {
  return is_one_cluster(text) || (text.starts_with('<') && text.ends_with('>')) ||
         (text.starts_with('[') && text.ends_with(']'));
}

Error not_a_symbol(std::string_view text, Origin origin = {}) {
  if (text.empty()) {
    return {origin,
            {},
            "the line is blank, but each line's number is its symbol's id",
            "if it stood for a space, put the space back"};
  }
  return {origin,
          {},
          fmt::format("'{}' is not one symbol", one_line(std::string(text))),
          "each line of a dictionary holds one symbol, alone or with a tab and its count"};
}

/// PaddleOCR ships files in which a few lines are empty or have several letters. Those only keep their ids.
std::string parse_symbol(std::string_view text) {
  if (is_one_cluster(text)) return std::string(text);
  text = trim(text);
  if (!is_one_cluster(text) && text.find_first_of(" \t") != std::string_view::npos) throw not_a_symbol(text);
  return std::string(text);
}

/// More than a few such lines suggest the wrong file, such as a list of words or one with doubled line ends.
void expect_mostly_symbols(const std::vector<SymbolCount>& entries, const std::string& name) {
  const auto is_odd = [](const SymbolCount& entry) { return !is_symbol(entry.symbol); };
  const auto first = std::ranges::find_if(entries, is_odd);
  const auto listed = std::ssize(entries) - std::ranges::count(entries, unknown_mark, &SymbolCount::symbol);
  if (first != entries.end() && 5 * std::count_if(first, entries.end(), is_odd) >= 2 * listed)
    throw not_a_symbol(first->symbol, {name, static_cast<std::uint64_t>(first - entries.begin() + 1)});
}

SymbolCount parse_counted_entry(std::string_view line) {
  // The symbol may itself be a space or a tab, so only what follows the count is trimmed.
  line = line.substr(0, line.find_last_not_of(" \t") + 1);
  const std::size_t tab = line.rfind('\t');
  if (tab == std::string_view::npos) throw Error("expected a symbol, a tab and a count");

  SymbolCount entry{parse_symbol(line.substr(0, tab))};
  const std::string_view count = trim(line.substr(tab));
  const auto [end, failure] = std::from_chars(count.begin(), count.end(), entry.count);
  if (failure != std::errc() || end != count.end()) throw Error(fmt::format("'{}' is not a count", count));
  if (entry.count > 0 && entry.symbol.empty()) throw Error("expected a symbol, a tab and a count");
  if (entry.count > 0 && !is_symbol(entry.symbol)) throw not_a_symbol(entry.symbol);
  return entry;
}

/// Takes the rules off the end of the line of <unk>.
std::string_view take_rules(std::string_view line, SymbolRules& rules) {
  if (!line.starts_with(unknown_mark)) return line;
  for (line = trim(line); line.find('\t') != std::string_view::npos;) {
    const std::size_t last = line.find_last_of(" \t");
    const std::string_view word = line.substr(last + 1);
    if (word.front() >= '0' && word.front() <= '9') break;
    if (word != "graphemes" && word != "fold-case")
      throw Error(fmt::format("'{}' is neither a count, nor graphemes or fold-case", word));
    (word == "graphemes" ? rules.graphemes : rules.fold_case) = true;
    line = trim(line.substr(0, last));
  }
  return line;
}

/// In the plain format, a lone space or tab is a symbol.
bool is_blank_entry(std::string_view line, DictionaryFormat format) {
  if (!trim(line).empty()) return false;
  if (format == DictionaryFormat::counted || line.empty()) return true;
  if (line.size() == 1) return false;
  throw Error("the line holds only blanks, but more than one", "leave one for the space, or delete the line");
}

DictionaryFormat format_of_entry(std::string_view line) {
  const std::size_t end = line.find_last_not_of(" \t");
  const bool has_column =
      end != std::string_view::npos && line.substr(0, end).find('\t', 1) != std::string_view::npos;
  return has_column || line == "\t0" ? DictionaryFormat::counted : DictionaryFormat::plain;
}

}  // namespace

DictionaryFile DictionaryFile::read(LineReader lines) {
  DictionaryFile file;
  std::unordered_map<std::string, std::uint64_t> first_lines;
  const std::string name(lines.origin().file);
  while (const auto whole_line = lines.next()) {
    const Origin origin = lines.origin();
    try {
      check_text(*whole_line);
      const std::string_view line = take_rules(*whole_line, file.rules);
      if (file.entries.empty()) file.format = format_of_entry(line);
      if (is_blank_entry(line, file.format)) continue;
      // Blank lines count only once another follows them.
      if (const Origin due{name, file.entries.size() + 1}; due.line != origin.line) {
        if (file.format == DictionaryFormat::counted) throw not_a_symbol("", due);
        file.entries.resize(origin.line - 1);
      }
      const SymbolCount& entry = file.entries.emplace_back(file.format == DictionaryFormat::counted
                                                               ? parse_counted_entry(line)
                                                               : SymbolCount{parse_symbol(line)});
      // Plain files do repeat symbols, and such a line must keep its id when it is saved with a count of 0.
      const auto [first, added] = first_lines.emplace(entry.symbol, origin.line);
      if (!added && (entry.count > 0 || entry.symbol == unknown_mark))
        throw Error(fmt::format("'{}' is already on line {}", entry.symbol, first->second));
    } catch (const Error& error) {
      if (!error.file().empty()) throw;
      throw Error(origin, {}, error.cause(), error.hint());
    }
  }
  if (file.entries.empty()) throw Error({name}, {}, "the dictionary is empty");
  expect_mostly_symbols(file.entries, name);
  return file;
}

std::string DictionaryFile::text(DictionaryFormat as) const {
  std::string text;
  for (const SymbolCount& entry : entries) {
    const bool unknown = entry.symbol == unknown_mark;
    // Loading puts it back, and other programs do not expect it. But an empty line needs one after it.
    const bool implied = unknown && &entry == &entries.back() && !text.empty() && !text.ends_with("\n\n") &&
                         rules == SymbolRules();
    if (implied && as == DictionaryFormat::plain) break;
    text += entry.symbol;
    if (as == DictionaryFormat::counted) text += fmt::format("\t{}", entry.count);
    if (unknown && rules.graphemes) text += "\tgraphemes";
    if (unknown && rules.fold_case) text += "\tfold-case";
    text += '\n';
  }
  // As the first symbol, U+FEFF would be dropped as a byte order mark, so it gets one before it.
  if (text.starts_with("\uFEFF")) text.insert(0, "\uFEFF");
  return text;
}

}  // namespace millstream::detail
