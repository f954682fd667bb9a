#include "lists/line_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>
#include <vector>

#include "lists/field_names.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream::detail {
namespace {

struct HeadRow {
  std::string text;
  std::uint64_t line;
};
using HeadRows = std::span<const HeadRow>;

std::vector<HeadRow> head_rows(std::string_view head) {
  // The last line may have been cut.
  if (head.size() == list_head_size) head = head.substr(0, head.find_last_of("\r\n"));
  std::vector<HeadRow> rows;
  auto lines = LineReader::of_text(head, {});
  while (const auto line = lines.next()) {
    const std::string_view text = without_byte_order_mark(*line);
    if (!is_blank_row(text)) rows.push_back({std::string(text), lines.origin().line});
  }
  return rows;
}

bool has_image_name(std::string_view text) { return image_name_end(text) != std::string_view::npos; }

/// The separator that follows the image's name, or 0.
char separator_after_image(std::string_view line) {
  const std::size_t end = image_name_end(line);
  if (end == std::string_view::npos) return 0;
  // A name such as "a.png copy.png" ends only at the tab.
  if (const std::size_t tab = line.find('\t'); tab != std::string_view::npos) {
    const std::string_view cell = trim(line.substr(0, tab));
    if (image_name_end(cell, cell.rfind('.')) == cell.size()) return '\t';
  }
  line.remove_prefix(end);
  if (line.starts_with('"')) line.remove_prefix(1);
  const std::size_t next = line.find_first_not_of(' ');
  if (next == std::string_view::npos) return 0;
  if (std::string_view("\t,;|").find(line[next]) != std::string_view::npos) return line[next];
  return next > 0 ? ' ' : '\0';
}

/// Among equals, the first.
char commonest_separator(HeadRows rows) {
  std::string votes;
  for (const HeadRow& row : rows) {
    if (const char vote = separator_after_image(row.text); vote != 0) votes += vote;
  }
  const auto support = [&votes](char vote) { return std::ranges::count(votes, vote); };
  char best = votes[0];
  for (const char other : {'\t', ',', ';', '|', ' '}) best = support(other) > support(best) ? other : best;
  return best;
}

/// For a line with no image's name to go by.
char likeliest_separator(std::string_view line) {
  if (has_image_name(line)) return '\t';
  for (const char separator : {'\t', ',', ';', '|', ' '}) {
    if (trim(line).find(separator) != std::string_view::npos) return separator;
  }
  return '\t';
}

char separator_of(ListFormat format) {
  if (format == ListFormat::icdar || format == ListFormat::easyocr) return ',';
  if (format == ListFormat::tab) return '\t';
  return format == ListFormat::space ? ' ' : '\0';
}

/// Excel reads a first line such as "sep=;" as naming the separator.
char declared_separator(std::string_view line) {
  if (line.starts_with('"')) line.remove_prefix(1);
  return line.size() > 4 && line.starts_with("sep=") && is_blank_row(line.substr(5)) ? line[4] : '\0';
}

template <class Test>
std::vector<std::size_t> cells_where(const std::vector<std::string_view>& cells, const Test& test) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (test(cells[i])) places.push_back(i);
  }
  return places;
}

/// A header is known by its names, since dropping a line for less might lose a sample. Titles may precede it.
std::optional<std::size_t> find_header(HeadRows rows, char separator) {
  const auto first_image = std::ranges::find_if(rows, has_image_name, &HeadRow::text);
  const bool has_images = first_image != rows.end();
  const std::size_t candidates =
      has_images ? first_image - rows.begin() : std::min<std::size_t>(rows.size(), 1);
  std::optional<std::size_t> header;
  int best = has_images || rows.size() == 1 ? 1 : 2;
  for (std::size_t i = 0; i < candidates; ++i) {
    const auto cells =
        raw_cells(rows[i].text, separator != 0 ? separator : likeliest_separator(rows[i].text));
    const bool labels = cells.size() > 1 && std::ranges::any_of(cells, names_the_label);
    const bool paths = std::ranges::any_of(cells, names_the_path);
    const int names = static_cast<int>(paths) + static_cast<int>(labels && (paths || has_images));
    if (names < best) continue;
    header = i;
    best = names + 1;
  }
  return header;
}

ListColumns columns_of(const LineLayout& layout, HeadRows rows, bool needs_labels) {
  const auto names = raw_cells(layout.header, layout.separator);
  const auto first = rows.empty() ? names : raw_cells(rows.front().text, layout.separator);
  ListColumns columns{.named = names.size(), .most = rows.size() > 1 ? SIZE_MAX : 0};
  while (is_blank_row(names[columns.named - 1])) --columns.named;
  for (const HeadRow& row : rows)
    columns.most = std::min(columns.most, raw_cells(row.text, layout.separator).size());
  columns.most = std::max(columns.most, names.size());

  const auto labels = cells_where(names, names_the_label);
  if (labels.size() > 1) {
    throw Error(
        fmt::format("both '{}' and '{}' could be the label's column", names[labels[0]], names[labels[1]]),
        "rename one of them");
  }
  if (labels.empty() && needs_labels)
    throw Error("the header names no column of labels", "call it label or text");
  if (!labels.empty()) columns.label = labels.front();

  auto paths = cells_where(names, names_the_path);
  if (paths.size() != 1) paths = cells_where(first, has_image_name);
  std::erase_if(paths, [&](std::size_t place) { return place == columns.label || place >= columns.named; });
  if (paths.size() != 1)
    throw Error("the header does not show which column has the images",
                "call it, and no other, filename or path");
  columns.path = paths.front();
  return columns;
}

/// Whether a label has marks that would be syntax in a form that we do not read: single quotes, a second
/// separator as in "a.png = label", or the two pairs of quotes that a spreadsheet makes of an ICDAR list.
bool is_wrapped(std::string_view label) {
  if (label.size() < 3) return false;
  if (label.starts_with('"')) return trim(label.substr(1)).starts_with(R"("")") && label.ends_with(R"(""")");
  const std::size_t marks = label.find_first_not_of("-:=>");
  return (label.starts_with('\'') && label.ends_with('\'')) ||
         (marks > 0 && marks < label.size() && label[marks] == ' ');
}

/// What the labels at the start of a list show of the program that wrote them.
struct LabelHabits {
  LabelHabits(HeadRows rows, const LineLayout& layout) {
    for (const HeadRow& row : rows) {
      try {
        const ListEntry entry = raw_entry(row.text, layout);
        if (entry.label) add(row.text, entry.path, *entry.label, layout.separator);
      } catch (const Error&) {
        continue;  // It is reported when its turn comes.
      }
    }
  }

  void add(std::string_view line, std::string_view path, std::string_view label, char separator) {
    const auto has = [&label](char c) { return label.find(c) != std::string_view::npos; };
    ++count;
    empty += static_cast<int>(label.empty());
    padded += static_cast<int>(label.ends_with(separator));
    wrapped += static_cast<int>(is_wrapped(trim(label.substr(0, label.find_last_not_of(separator) + 1))));
    if (!label.starts_with('"')) {
      bare_quotes += static_cast<int>(has('"'));
      split += static_cast<int>(has(separator));
      return;
    }
    ++quoted;
    // No CSV writer puts a space before a cell, or quotes just some of the cells that need no quotes.
    const bool spaced = label.data() > line.data() && line[label.data() - line.data() - 1] != separator;
    label = label.substr(1, label.rfind('"') - 1);
    const bool needless = !path.starts_with('"') && !has('"') && !has(separator);
    like_icdar += static_cast<int>(spaced || needless);
  }

  int count = 0;
  int empty = 0;
  int quoted = 0;
  int like_icdar = 0;
  int bare_quotes = 0;
  int split = 0;  ///< Not in quotes, and with the separator inside.
  int padded = 0;
  int wrapped = 0;
};

Quoting quoting_of(ListFormat format, const LineLayout& layout, const LabelHabits& habits) {
  if (format == ListFormat::icdar) return Quoting::escaped;
  if (format == ListFormat::csv) return Quoting::doubled;
  if (separator_of(format) != 0) return Quoting::literal;

  const bool all_quoted = habits.quoted > 0 && habits.quoted + habits.empty == habits.count;
  const bool most_quoted = 2 * habits.quoted > habits.count - habits.empty;
  if (layout.separator == '\t' || layout.separator == ' ') {
    if (layout.header.empty()) return most_quoted ? Quoting::unclear : Quoting::likely_literal;
    return all_quoted ? Quoting::doubled : Quoting::likely_doubled;
  }
  // ICDAR's lists have no header, so with one a tie is not enough.
  const bool like_icdar =
      2 * habits.like_icdar >= std::max(habits.count, 1) && (layout.header.empty() || most_quoted);
  if (!layout.columns && like_icdar) return Quoting::escaped;
  return habits.bare_quotes == 0 && most_quoted ? Quoting::doubled : Quoting::likely_doubled;
}

/// A writer that has a third column, or that quotes its labels, does so in every row.
ExtraSeparator extra_separator_of(const LineLayout& layout, const LabelHabits& habits) {
  if (layout.columns || layout.separator == ' ' || layout.quoting == Quoting::literal)
    return ExtraSeparator::text;
  const bool has_header = !layout.header.empty();
  if (trim(layout.header).ends_with(layout.separator) || (habits.count > 1 && habits.padded == habits.count))
    return ExtraSeparator::padding;
  const bool two_columns =
      has_header ? habits.split < std::max(habits.count, 2) : 2 * habits.split <= habits.count;
  return two_columns && habits.quoted == 0 ? ExtraSeparator::text : ExtraSeparator::error;
}

/// In MJSynth the number after the path is the word's place in a lexicon, so each word has its own. In a list
/// of meter readings or plates, it would be the label.
bool is_mjsynth(HeadRows rows, const LineLayout& layout) {
  LineLayout literal = layout;
  literal.forced = true;
  LineParser parser(literal);
  std::size_t numbered = 0;
  std::size_t matching = 0;
  std::set<std::string> words;
  std::set<std::string> indices;
  for (const HeadRow& row : rows) {
    try {
      const auto [path, label] = parser.parse(row.text);
      const auto name = MjsynthName::of(path);
      if (!name || !label || !is_digits(*label) || name->word == label) continue;
      ++numbered;
      const bool zero_padded = label->size() > 1 && label->starts_with('0');
      const bool is_word = name->word.find_first_of("0123456789") == std::string_view::npos;
      matching += static_cast<std::size_t>(label == name->index && !zero_padded && is_word);
      words.emplace(name->word);
      indices.emplace(name->index);
    } catch (const Error&) {
      continue;
    }
  }
  if (2 * numbered <= rows.size()) return false;
  if (2 * matching > rows.size() && 10 * words.size() >= 9 * indices.size()) return true;
  if (matching == 0 && layout.separator != ' ') return false;
  throw Error("the images are named as in MJSynth, but the number after each may be its label",
              fmt::format("--list-format mjsynth takes the word in the name, and --list-format {} the number",
                          layout.separator == ' ' ? "space" : "csv"));
}

/// pandas writes each row's number first. Without a header, that would become part of the path, which is
/// right only for images with names such as "12 a.png".
void refuse_index_column(HeadRows rows, const LineLayout& layout, const ImageRoot& root) {
  const auto is_indexed = [&layout](const HeadRow& row) {
    const auto cells = raw_cells(row.text, layout.separator);
    return cells.size() > 2 && is_digits(cells[0]) && has_image_name(cells[1]);
  };
  if (rows.empty() || !std::ranges::all_of(rows, is_indexed)) return;
  const auto exists = [&](const HeadRow& row) {
    return kind_of(root.resolve(raw_entry(row.text, layout).path)) != FileKind::absent;
  };
  if (std::ranges::any_of(rows, exists)) return;
  throw Error("the first column is an index, and no header names the columns",
              "save the table with index=False, or add a header such as index,filename,label");
}

}  // namespace

LineLayout find_layout(std::string_view head, const std::string& file, const LabelListOptions& options) {
  const std::vector<HeadRow> all_rows = head_rows(head);
  HeadRows rows = all_rows;
  LineLayout layout{.separator = separator_of(options.format),
                    .forced = options.format != ListFormat::detect};
  const auto drop_through = [&](std::size_t row) {
    layout.first_line = rows[row].line + 1;
    rows = rows.subspan(row + 1);
  };

  if (const char declared = rows.empty() ? '\0' : declared_separator(rows.front().text); declared != 0) {
    if (layout.separator == 0) layout.separator = declared;
    drop_through(0);
  }
  if (layout.separator == 0) layout.separator = commonest_separator(rows);
  const auto header = find_header(rows, layout.separator);
  if (layout.separator == 0)
    layout.separator = rows.empty() ? '\t' : likeliest_separator(rows[header.value_or(0)].text);

  const Origin first{file, rows.empty() ? 0 : rows[header.value_or(0)].line};
  try {
    if (header) {
      layout.header = rows[*header].text;
      drop_through(*header);
      const ListColumns columns = columns_of(layout, rows, options.unlabelled != Unlabelled::keep_all);
      if (columns.named != 2 || columns.label != 1U) layout.columns = columns;
    }
    if (!header && !layout.forced) refuse_index_column(rows, layout, {file, options});
    const LabelHabits habits(rows, layout);
    if (!layout.forced && 2 * habits.wrapped > std::max(habits.count, 2)) {
      throw Error("most labels have extra quotes around them, or a second separator before them",
                  "remove those or, if they belong to the labels, name the list's form with --list-format");
    }
    layout.quoting = quoting_of(options.format, layout, habits);
    layout.extra = extra_separator_of(layout, habits);
    layout.mjsynth = layout.forced ? options.format == ListFormat::mjsynth : is_mjsynth(rows, layout);
  } catch (const Error& error) {
    throw Error(first, {}, error.cause(), error.hint());
  }
  return layout;
}

}  // namespace millstream::detail
