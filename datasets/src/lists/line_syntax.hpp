#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lists/cursor.hpp"

namespace millstream::detail {

/// What quotes around a label mean.
enum class Quoting : std::uint8_t {
  literal,         ///< They belong to it.
  likely_literal,  ///< The same, unless the path has them too. Where a spreadsheet would add them, it is
                   ///< unclear.
  doubled,         ///< They enclose it, and "" stands for a quote.
  likely_doubled,  ///< The same, but where the label has no need of them it is unclear.
  escaped,         ///< They enclose it, and \" or "" stands for a quote and \\ for a backslash.
  unclear,
};

/// A table with more in it than a path and then a label.
struct ListColumns {
  std::size_t path = 0;
  std::optional<std::size_t> label;
  std::size_t named = 0;  ///< Cells after these must be empty.
  std::size_t most = 0;
};

/// What a separator means in a label that has no quotes.
enum class ExtraSeparator : std::uint8_t { error, text, padding };

/// How the lines of one list are laid out.
struct LineLayout {
  char separator = '\t';
  Quoting quoting = Quoting::likely_literal;
  ExtraSeparator extra = ExtraSeparator::error;
  std::optional<ListColumns> columns;
  bool mjsynth = false;
  bool forced = false;

  std::string header;
  std::uint64_t first_line = 1;  ///< After any titles and header.
};

inline bool ends_a_cell(char c) {
  return c == ' ' || c == '\t' || c == ',' || c == ';' || c == '|' || c == '"';
}

/// Spreadsheets save an empty row as its separators.
inline bool is_blank_row(std::string_view line) { return std::ranges::all_of(line, ends_a_cell); }

/// The end of the first image extension that ends a name, from `from` on, or npos.
std::size_t image_name_end(std::string_view line, std::size_t from = 0);

/// Trimmed, but with their quotes.
std::vector<std::string_view> raw_cells(std::string_view line, char separator, bool quotes_enclose = true);

/// The path and all that follows it, or the two columns: trimmed, but with their quotes.
ListEntry raw_entry(std::string_view line, const LineLayout& layout);

/// The parts of a name such as 182_slinking_71711.jpg.
struct MjsynthName {
  static std::optional<MjsynthName> of(std::string_view path);

  std::string_view word;
  std::string_view index;
};

inline bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

/// Splits and unquotes the lines of one list.
class LineParser {
 public:
  explicit LineParser(LineLayout layout) : layout_(std::move(layout)) {}

  /// Valid until the next call. Throws an Error that says what is wrong with the line.
  ListEntry parse(std::string_view line);
  const LineLayout& layout() const { return layout_; }

 private:
  std::string_view parse_label(std::string_view text, bool path_is_quoted);
  std::string_view bare_label(std::string_view text) const;
  std::string_view enclosed_label(std::string_view text);
  [[noreturn]] void throw_unclear_quotes() const;
  std::optional<std::string_view> word_or_label(const ListEntry& entry) const;

  LineLayout layout_;
  std::string path_;
  std::string label_;
};

}  // namespace millstream::detail
