#include "list_syntax.hpp"

#include <algorithm>
#include <utility>

#include "millstream/pipeline/error.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream::detail {
namespace {

constexpr auto nowhere = std::string_view::npos;

/// Takes a quoted field off the front of `text`. Inside it, \" and a spreadsheet's "" stand for a quote
/// and \\ for a backslash; any other backslash is itself.
std::string take_quoted(std::string_view& text) {
  std::string field;
  for (text.remove_prefix(1); !text.empty(); text.remove_prefix(1)) {
    if (text.starts_with(R"(\")") || text.starts_with(R"("")") || text.starts_with(R"(\\)")) {
      text.remove_prefix(1);
    } else if (text.front() == '"') {
      text = trim(text.substr(1));
      return field;
    }
    field += text.front();
  }
  throw Error("a quote is never closed", R"(inside quotes, write \" for a quote and \\ for a backslash)");
}

/// Paths and labels may both hold commas, so the comma before the opening quote wins over the first.
std::size_t find_separating_comma(std::string_view line) {
  const std::string_view before_quote = trim(line.substr(0, line.find('"')));
  const bool quoted = line.find('"') != nowhere && before_quote.ends_with(',');
  return quoted ? before_quote.size() - 1 : line.find(',');
}

std::string parse_label_after_comma(std::string_view text) {
  if (text.starts_with("\u201C") && text.ends_with("\u201D")) {
    throw Error("the label is in curly quotes",
                "put it in straight quotes, with the curly ones inside if they belong");
  }
  if (!text.starts_with('"')) {
    if (text.find('"') != nowhere) {
      throw Error("the label holds a quote, but does not start with one",
                  R"(put it in quotes, and write \" for a quote)");
    }
    if (text.find(',') == nowhere) return std::string(text);
    throw Error("the line has several commas, and no quotes to show where the label is",
                "put the label in quotes");
  }
  const std::string label = take_quoted(text);
  if (text.find_first_not_of(", \t") != nowhere) {
    throw Error("there is text after the label's closing quote", R"(inside quotes, write \" for a quote)");
  }
  return std::string(trim(label));
}

ListLine parse_comma_line(std::string_view line) {
  ListLine parsed;
  if (line.starts_with('"')) {
    parsed.path = take_quoted(line);
    if (!line.empty() && !line.starts_with(',')) throw Error("there is text after the path's closing quote");
  } else {
    const std::size_t comma = std::min(find_separating_comma(line), line.size());
    parsed.path = trim(line.substr(0, comma));
    if (comma < line.size() && parsed.path.find_first_of("\t\"") != nowhere) {
      throw Error("the path holds a tab or a quote",
                  R"(the lines of this list look like: word.png, "label")");
    }
    line.remove_prefix(comma);
  }
  if (!line.empty()) parsed.label = parse_label_after_comma(trim(line.substr(1)));
  return parsed;
}

std::string unquoted(std::string_view text) {
  if (!text.starts_with('"')) return std::string(text);
  const std::string field = take_quoted(text);
  if (!text.empty()) throw Error("there is text after a closing quote");
  return std::string(trim(field));
}

/// Real labels in this form begin and end with quotes of their own, so quotes are taken off only if the
/// path has them too.
ListLine parse_tab_line(std::string_view line) {
  const std::size_t tab = line.find('\t');
  if (tab == nowhere) return {unquoted(trim(line))};
  const std::string_view path = trim(line.substr(0, tab));
  const std::string_view label = trim(line.substr(tab));
  if (label.find('\t') != nowhere) throw Error("the line has more than two columns");
  if (path.starts_with('"')) return {unquoted(path), unquoted(label)};
  if (label.size() > 2 && label.starts_with('"') && label.ends_with('"') &&
      label.find(R"("")", 1) != nowhere) {
    throw Error("the label looks quoted by a spreadsheet, but the path is not",
                "save the list as CSV, or with every cell quoted");
  }
  return {std::string(path), std::string(label)};
}

}  // namespace

std::optional<ListForm> form_of(std::string_view line) {
  line = trim(line);
  const std::size_t tab = line.find('\t');
  const std::size_t comma = line.starts_with('"') ? line.find(',') : find_separating_comma(line);
  if (tab == nowhere) return comma == nowhere ? std::nullopt : std::optional(ListForm::comma);
  // A tab that only pads a quoted label, before it or inside it, does not make the tab form.
  return comma < tab && trim(line.substr(comma + 1)).starts_with('"') ? ListForm::comma : ListForm::tab;
}

ListLine parse_list_line(std::string_view line, ListForm form) {
  check_text(line);
  ListLine parsed = form == ListForm::tab ? parse_tab_line(line) : parse_comma_line(trim(line));
  if (parsed.path.empty()) throw Error("the line has no image path");
  std::ranges::replace(parsed.path, '\\', '/');
  return parsed;
}

}  // namespace millstream::detail
