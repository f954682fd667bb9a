#include "lists/line_syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "millstream/readers/detail/csv.hpp"
#include "millstream/readers/detail/shard_images.hpp"

namespace millstream::detail {
namespace {

constexpr auto nowhere = std::string_view::npos;

bool holds_char(std::string_view text, char c) { return text.find(c) != nowhere; }

/// Unlike rfind, memrchr is vectorised.
std::string_view after_last(std::string_view text, char c) {
  const auto* last = static_cast<const char*>(memrchr(text.data(), c, text.size()));
  return last == nullptr ? text : text.substr(last + 1 - text.data());
}

/// `text` is one cell, whatever separators are in it. It must not hold a NUL.
CsvCell unquoted(std::string_view text) { return std::move(split_csv(text, '\0').front()); }

/// Rewrites ICDAR's \" and \\ as a CSV has them. A backslash that escapes nothing is itself.
std::string without_escapes(std::string_view text) {
  std::string plain;
  for (bool inside = false; !text.empty(); text.remove_prefix(1)) {
    if (text.starts_with('"')) inside = !inside;
    if (inside && (text.starts_with(R"(\")") || text.starts_with(R"(\\)"))) {
      text.remove_prefix(1);
      if (text.starts_with('"')) plain += '"';
    }
    plain += text.front();
  }
  return plain;
}

/// Paths and labels may both hold the separator, so the one that follows an image's name wins over the first.
std::size_t find_separator(std::string_view line, char separator) {
  for (std::size_t end = image_name_end(line); end != nowhere; end = image_name_end(line, end)) {
    if (end == line.size()) return nowhere;
    if (separator == ' ' && (line[end] == ' ' || line[end] == '\t')) return end;
    if (trim(line.substr(end)).starts_with(separator)) return line.find(separator, end);
  }
  return line.find(separator);
}

ListEntry raw_pair(std::string_view line, const LineLayout& layout) {
  const char separator = layout.separator;
  if (separator != '\t') line = trim(line);
  std::size_t at = nowhere;
  if (layout.quoting != Quoting::literal && line.starts_with('"')) {
    at = line.find(separator, raw_cells(line, separator).front().size());
  } else {
    at = separator == '\t' ? line.find(separator) : find_separator(line, separator);
  }
  if (at == nowhere) return {trim(line)};
  return {trim(line.substr(0, at)), trim(line.substr(at + 1))};
}

ListEntry raw_columns(std::string_view line, const LineLayout& layout, const ListColumns& columns) {
  std::vector<std::string_view> cells = raw_cells(line, layout.separator, layout.quoting != Quoting::literal);
  const std::size_t count = cells.size();
  while (cells.size() > columns.named && is_blank_row(cells.back())) cells.pop_back();
  // Editors strip the tabs of empty cells off the end of a line.
  const bool too_few = count < columns.named && layout.separator != '\t';
  if (too_few || count > columns.most || cells.size() > columns.named) {
    throw Error(fmt::format("the row has {} cells, but the header names {}", count, columns.named),
                "put a cell in quotes if it holds the separator");
  }
  cells.resize(columns.named);
  if (!columns.label) return {cells[columns.path]};
  return {cells[columns.path], cells[*columns.label]};
}

/// A formula, the error of a label that was taken for one, or a long number that has lost its digits.
bool is_spreadsheet_residue(std::string_view text) {
  if (text.starts_with('#')) {
    return text == "#NAME?" || text == "#VALUE!" || text == "#REF!" || text == "#DIV/0!" || text == "#NUM!" ||
           text == "#N/A" || text == "#ERROR!";
  }
  const bool has_exponent = text.size() > 4 && text.substr(text.size() - 4).starts_with("E+");
  return text.starts_with(R"(=")") || (has_exponent && is_digits(text.substr(0, 1)));
}

}  // namespace

std::size_t image_name_end(std::string_view line, std::size_t from) {
  static const std::vector<std::string>& extensions = image_extensions();
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; };
  for (std::size_t dot = line.find('.', from); dot != nowhere; dot = line.find('.', dot + 1)) {
    if (line.substr(dot).starts_with("./")) continue;
    for (const std::string& extension : extensions) {
      const std::size_t end = dot + extension.size();
      if (!std::ranges::equal(line.substr(dot, extension.size()), extension, {}, lower)) continue;
      if (end == line.size() || ends_a_cell(line[end])) return end;
    }
  }
  return nowhere;
}

std::vector<std::string_view> raw_cells(std::string_view line, char separator, bool quotes_enclose) {
  std::vector<std::string_view> cells;
  if (separator == ' ') line = trim(line);
  const auto parsed =
      quotes_enclose && holds_char(line, '"') ? split_csv(line, separator) : std::vector<CsvCell>();
  for (std::size_t i = 0;; ++i) {
    // A cell ends at the first separator that is not part of its text.
    std::size_t end = line.find(separator);
    for (auto inner = i < parsed.size() ? std::ranges::count(parsed[i].text, separator) : 0; inner > 0;
         --inner)
      end = line.find(separator, end + 1);
    const bool between_spaces = separator == ' ' && end == 0;
    if (!between_spaces) cells.push_back(trim(line.substr(0, end)));
    if (end == nowhere) return cells;
    line.remove_prefix(end + 1);
  }
}

ListEntry raw_entry(std::string_view line, const LineLayout& layout) {
  return layout.columns ? raw_columns(line, layout, *layout.columns) : raw_pair(line, layout);
}

std::optional<MjsynthName> MjsynthName::of(std::string_view path) {
  std::string_view name = after_last(after_last(path, '/'), '\\');
  name = name.substr(0, name.rfind('.'));
  const std::size_t first = name.find('_');
  const std::size_t last = name.rfind('_');
  if (first == last || !is_digits(name.substr(0, first)) || !is_digits(name.substr(last + 1)))
    return std::nullopt;
  return MjsynthName{name.substr(first + 1, last - first - 1), name.substr(last + 1)};
}

ListEntry LineParser::parse(std::string_view line) {
  check_list_text(line);
  if (line.starts_with(R"([")")) {
    throw Error("the path is a list of images, from which PaddleOCR would draw one",
                "give each image a line of its own, with the same label");
  }
  ListEntry entry = raw_entry(line, layout_);
  const bool path_is_quoted = layout_.quoting != Quoting::literal && entry.path.starts_with('"');
  if (path_is_quoted) {
    CsvCell path = unquoted(entry.path);
    if (path.flaw == CsvCell::Flaw::open_quote) throw Error("the path's quote is never closed");
    if (path.flaw != CsvCell::Flaw::none) throw Error("there is text after the path's closing quote");
    path_ = std::move(path.text);
    entry.path = trim(path_);
  } else if (entry.label && (holds_char(entry.path, '\t') || holds_char(entry.path, '"'))) {
    throw Error("the path holds a tab or a quote", "write every line of a list in the same form");
  }
  if (entry.path.empty()) throw Error("the line has no image path");
  if (entry.label) entry.label = parse_label(*entry.label, path_is_quoted);
  return {entry.path, word_or_label(entry)};
}

std::string_view LineParser::parse_label(std::string_view text, bool path_is_quoted) {
  if (!text.starts_with('"') || layout_.quoting == Quoting::literal) return bare_label(text);
  if (path_is_quoted || layout_.quoting == Quoting::doubled || layout_.quoting == Quoting::escaped)
    return enclosed_label(text);

  const auto needs_quotes = [this](std::string_view label) {
    return holds_char(label, '"') || holds_char(label, ',') || holds_char(label, layout_.separator);
  };
  if (layout_.quoting == Quoting::likely_doubled) {
    const std::string_view label = enclosed_label(text);
    if (!needs_quotes(label) && label.size() == label_.size() && !label.empty()) throw_unclear_quotes();
    return label;
  }
  const CsvCell cell = unquoted(text);
  if (cell.flaw == CsvCell::Flaw::none && (layout_.quoting == Quoting::unclear || needs_quotes(cell.text)))
    throw_unclear_quotes();
  return bare_label(text);
}

std::string_view LineParser::bare_label(std::string_view text) const {
  const char separator = layout_.separator;
  if (layout_.extra == ExtraSeparator::padding) {
    while (text.ends_with(separator)) text = trim(text.substr(0, text.size() - 1));
  }
  if (holds_char(text, '\t')) {
    if (separator != '\t') throw Error("the label holds a tab", "put the label in quotes, in a CSV file");
    throw Error("the line has more than two columns", "name them in a header, such as filename and label");
  }
  if (layout_.extra != ExtraSeparator::text && holds_char(text, separator)) {
    throw Error(
        fmt::format("the line has more than one '{}', and no quotes to show where the label is", separator),
        "put the label in quotes, or name the columns in a header, such as filename and label");
  }
  if (layout_.quoting == Quoting::escaped && holds_char(text, '"')) {
    throw Error("the label holds a quote, but does not start with one",
                R"(put it in quotes, and write \" for a quote)");
  }
  if (layout_.forced) return text;

  if (separator == ',' && text.starts_with("\u201C") && text.ends_with("\u201D")) {
    throw Error("the label is in curly quotes",
                "put it in straight quotes, with the curly ones inside if they belong");
  }
  if (is_spreadsheet_residue(text)) {
    throw Error(fmt::format("the label is {}, which looks like a spreadsheet's doing", text),
                "restore the label or, if it is right, name the list's form with --list-format");
  }
  if (text.starts_with(R"([{")")) {
    throw Error("the label is a list of text boxes, as for training a detector",
                "crop each box, and list the crops");
  }
  return text;
}

std::string_view LineParser::enclosed_label(std::string_view text) {
  const bool escapes = layout_.quoting == Quoting::escaped;
  text = text.substr(0, text.find_last_not_of(" \t,;|") + 1);  // Spreadsheets pad a row with separators.
  CsvCell label = escapes && holds_char(text, '\\') ? unquoted(without_escapes(text)) : unquoted(text);
  label_ = std::move(label.text);
  if (label.flaw == CsvCell::Flaw::none) return trim(label_);
  throw Error(label.flaw == CsvCell::Flaw::open_quote ? "a quote is never closed"
                                                      : "there is text after the label's closing quote",
              escapes ? R"(inside quotes, write \" for a quote and \\ for a backslash)"
                      : R"(keep a label on one line, and write "" for a quote inside quotes; --list-format )"
                        R"(icdar takes \" instead, and easyocr, tab and space take labels as they are)");
}

void LineParser::throw_unclear_quotes() const {
  const char* keeping = layout_.separator == ' ' ? "space" : "tab";
  throw Error("the quotes may belong to the label, or only enclose it",
              fmt::format("--list-format {} keeps them, and --list-format csv takes them off",
                          layout_.separator == ',' ? "easyocr" : keeping));
}

std::optional<std::string_view> LineParser::word_or_label(const ListEntry& entry) const {
  const bool may_be_index =
      !layout_.forced && layout_.separator == ' ' && entry.label && is_digits(*entry.label);
  if (!layout_.mjsynth && !may_be_index) return entry.label;

  const auto name = MjsynthName::of(entry.path);
  const bool has_index = name && entry.label == name->index;
  if (!layout_.mjsynth) {
    if (!has_index || name->word == name->index) return entry.label;
    throw Error("the line is in MJSynth's form, but the list's first lines are not",
                "keep each form in a list of its own, or add --list-format space if the number is the label");
  }
  if (!name) throw Error("the image is not named as in MJSynth, such as 182_slinking_71711.jpg");
  if (!has_index && !layout_.forced) {
    throw Error("the line does not end with the number in its image's name, as MJSynth's lines do",
                "--list-format mjsynth takes the word from the name regardless");
  }
  return name->word;
}

}  // namespace millstream::detail
