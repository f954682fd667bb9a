#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "ctr/ctr_text.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/pipeline/source.hpp"
#include "millstream/readers/detail/csv.hpp"
#include "millstream/readers/detail/line_reader.hpp"
#include "table/table_file.hpp"
#include "table/times.hpp"
#include "table/value.hpp"

namespace millstream::detail {
namespace {

LineReader lines_in(const std::string& path, const std::string& encoding) {
  ByteStream bytes(path);
  if (!encoding.empty()) bytes.recode_from(encoding);
  return {std::move(bytes), {}};
}

/// Joins the lines of each row, and passes over rows that are blank.
class CsvRowReader {
 public:
  CsvRowReader(LineReader lines, char separator) : lines_(std::move(lines)), separator_(separator) {}

  /// Valid until the next call.
  std::optional<std::string_view> next() {
    const auto is_filler = [this](char c) { return c == separator_ || c == ' ' || c == '\t' || c == '"'; };
    empty_rows_ = 0;
    while (const auto line = lines_.next()) {
      origin_ = lines_.origin();
      if (ends_in_quotes(*line, separator_)) return joined(*line);
      if (!std::ranges::all_of(*line, is_filler)) return line;
      empty_rows_ +=
          std::ranges::any_of(*line, [this](char c) { return c == separator_ || c == '"'; }) ? 1 : 0;
    }
    return std::nullopt;
  }

  /// Where the latest row starts.
  Origin origin() const { return origin_; }
  /// How many of the blank rows just before the latest one had separators or quotes.
  std::uint64_t empty_rows() const { return empty_rows_; }
  std::uint64_t last_line() const { return lines_.origin().line; }

 private:
  std::string_view joined(std::string_view first) {
    joined_ = first;
    while (const auto line = lines_.next()) {
      joined_.append("\n").append(*line);
      if (joined_.size() > LineReader::longest_line) break;
      if (!ends_in_quotes(*line, separator_, true)) return joined_;
    }
    throw Error(origin_, {},
                joined_.size() > LineReader::longest_line ? "a quote is not closed within the limit of 16 MiB"
                                                          : "a quote is never closed");
  }

  LineReader lines_;
  char separator_;
  Origin origin_;
  std::uint64_t empty_rows_ = 0;
  std::string joined_;
};

/// One of the first rows, under one guess at the separator.
struct LeadingRow {
  std::size_t filled() const { return cells.size() - std::ranges::count(cells, ""); }

  std::vector<std::string> cells;
  char separator = ',';
  std::uint64_t line = 0;
  std::uint64_t last_line = 0;
  bool is_quoted = false;
};

/// The first hundred lines, or as many as make a megabyte.
std::string leading_text(const std::string& path, const std::string& encoding) {
  LineReader lines = lines_in(path, encoding);
  std::string text;
  while (const auto line = lines.next()) {
    text.append(*line).push_back('\n');
    if (lines.origin().line == 100 || text.size() > 1U << 20U) break;
  }
  return text;
}

std::vector<LeadingRow> leading_rows(const std::string& text) {
  std::string separators = ",;\t| ";
  if (strncasecmp(text.c_str(), "sep=", 4) == 0 && text.find('\n') == 5) separators = text[4];
  std::vector<LeadingRow> rows;
  for (const char separator : separators) {
    CsvRowReader reader(LineReader::of_text(text, {}), separator);
    try {
      while (const auto row = reader.next()) {
        rows.push_back({{}, separator, reader.origin().line, reader.last_line(), row->starts_with('"')});
        for (CsvCell& cell : split_csv(*row, separator)) {
          std::ranges::replace_if(cell.text, [](char c) { return c == '\n' || c == '\t'; }, ' ');
          rows.back().cells.emplace_back(trim(cell.text));
        }
      }
    } catch (const Error&) {
      continue;  // The text ends inside a quote.
    }
  }
  return rows;
}

/// The row with the most of the sought names, and how many it has. Among equals, the first wins unless a
/// later one is clearly fuller, as a header is than a title. Spaces count only if nothing else parts the
/// names.
std::pair<const LeadingRow*, std::size_t> likeliest_header(std::span<const LeadingRow> rows,
                                                           const SoughtColumns& sought) {
  std::set<std::string> keys{name_key(sought.label)};
  for (const auto* names : {&sought.others, &sought.header}) {
    for (const std::string& name : *names) keys.insert(name_key(name));
  }
  const LeadingRow* best = rows.data();
  std::size_t most = 0;
  for (const LeadingRow& row : rows) {
    const bool only_spaces = row.separator == ' ' && best->separator != ' ';
    if (only_spaces && best->filled() > 1) break;
    std::set<std::string> found;
    for (const std::string& cell : row.cells) {
      if (std::string key = name_key(cell); keys.contains(key)) found.insert(std::move(key));
    }
    const bool is_fuller = row.filled() > best->filled() + (best->filled() > 1 ? 1 : 0);
    if (found.size() < most || (found.size() == most && (!is_fuller || only_spaces))) continue;
    best = &row;
    most = found.size();
  }
  return {best, most};
}

std::optional<TableLayout> layout_without_header(std::span<const LeadingRow> rows,
                                                 const SoughtColumns& sought) {
  std::vector<std::string> unlabelled = sought.header;
  std::erase_if(unlabelled,
                [&](const std::string& name) { return name_key(name) == name_key(sought.label); });
  std::set<char> tried;
  for (const LeadingRow& row : rows) {
    const bool is_title =
        row.filled() * 4 < sought.header.size() && is_text(row.cells[0]) && value_of(row.cells[0]).is_text();
    if (is_title || !tried.insert(row.separator).second) continue;
    const bool ends_in_separator = row.cells.size() == sought.header.size() + 1 && row.cells.back().empty();
    if (row.cells.size() == sought.header.size() || ends_in_separator)
      return TableLayout{sought.header, row.separator, 0, row.line - 1};
    if (row.cells.size() == unlabelled.size()) return TableLayout{unlabelled, row.separator, 0, row.line - 1};
  }
  return std::nullopt;
}

/// R writes a quoted name before each row, and nothing above those in the header.
bool has_row_names(const LeadingRow& header, std::span<const LeadingRow> rows) {
  bool ends_filled = false;
  for (const LeadingRow& row : rows) {
    if (row.separator != header.separator || row.line <= header.line) continue;
    if (!row.is_quoted || row.cells.size() != header.cells.size() + 1) return false;
    ends_filled = ends_filled || !row.cells.back().empty();
  }
  return ends_filled;
}

bool starts_with_total(std::string_view row, char separator) {
  if (std::string_view("TtGgSs\"").find(row[0]) == std::string_view::npos) return false;
  std::string_view cell = row.substr(0, 14);
  cell = cell.substr(0, cell.find(separator));
  if (cell.starts_with('"')) cell = cell.substr(1, cell.size() - 2);
  if (cell.size() > 11 || !is_ascii(cell)) return false;
  const std::string word = folded(cell);
  return word == "total" || word == "totals" || word == "grand total" || word == "sum";
}

/// Reads up to the first row, and returns the header's line, which files that have been joined repeat.
std::string skip_header(LineReader& lines, const TableLayout& layout) {
  std::string header;
  for (std::uint64_t line = 1; line <= layout.lines_before_rows; ++line) {
    const std::string_view text = lines.next().value_or("");
    if (line == layout.header_line) header = text;
  }
  return header;
}

Sequence<TextRows> read_csv_blocks(Source<TextRows> out, std::string path, std::string encoding,
                                   TableLayout layout, std::uint64_t most) {
  LineReader lines = lines_in(path, encoding);
  const std::string header = skip_header(lines, layout);
  const std::string empty_row(layout.names.size() - 1, layout.separator);
  CsvRowReader reader(std::move(lines), layout.separator);
  TextRows block;
  std::optional<std::uint64_t> first_total;
  for (std::uint64_t count = 0; count < most; ++count) {
    auto row = reader.next();
    while (row && without_byte_order_mark(*row) == header) row = reader.next();
    if (!row && count > 1 && first_total == count - 1)
      throw Error(reader.origin(), {}, "the last row holds totals, not a sample", "delete that row");
    if (!row) break;
    for (std::uint64_t left = layout.keeps_empty_rows ? reader.empty_rows() : 0; left > 0; --left, ++count) {
      if (block.is_full()) co_yield out.emplace(std::exchange(block, TextRows(count)));
      block.add(reader.origin().line - left, empty_row);
    }
    if (!first_total && starts_with_total(*row, layout.separator)) first_total = count;
    if (block.is_full()) co_yield out.emplace(std::exchange(block, TextRows(count)));
    block.add(reader.origin().line, *row);
  }
  if (block.size() > 0) co_yield out.emplace(std::move(block));
}

}  // namespace

TableLayout find_csv_layout(const std::string& path, const std::string& encoding,
                            const SoughtColumns& sought) {
  const std::string text = leading_text(path, encoding);
  if (text.starts_with("PK\3\4"))
    throw Error({path}, {}, "this is a workbook or a zip archive", "save the table as CSV, or unpack it");
  if (!is_text(text.substr(0, text.find('\n'))))
    throw Error({path, 1}, {}, "it is not UTF-8 text", "name the file's encoding with --encoding");
  const std::vector<LeadingRow> rows = leading_rows(text);
  if (rows.empty()) throw Error({path}, {}, "the file is empty");

  const auto [header, found] = likeliest_header(rows, sought);
  if (!sought.header.empty() && found * 2 <= sought.header.size()) {
    if (auto layout = layout_without_header(rows, sought)) return *std::move(layout);
    if (found == 0) {
      throw Error({path, header->line}, {},
                  fmt::format("the file has no header, and the row has {} fields in place of {}",
                              header->cells.size(), sought.header.size()));
    }
  }
  if (!std::ranges::all_of(header->cells, is_text))
    throw Error({path, header->line}, {}, "it is not UTF-8 text", "name the file's encoding with --encoding");
  TableLayout layout{header->cells, header->separator, header->line, header->last_line};
  if (has_row_names(*header, rows)) layout.names.emplace(layout.names.begin());
  return layout;
}

Reader<TextRows> csv_blocks(const std::string& path, const std::string& encoding, const TableLayout& layout,
                            std::uint64_t most) {
  return source<TextRows>(
      {.name = "table",
       .version = version_of(encoding),
       .file = path,
       .fingerprint = OfItsFile{[path] { return hash_contents(path); }},
       .blocking = Blocking::always},
      [=](Source<TextRows> out) { return read_csv_blocks(std::move(out), path, encoding, layout, most); });
}

bool starts_like_a_table(const std::string& path) {
  if (is_parquet(path)) return true;
  LineReader lines(path);
  std::optional<std::string_view> line = lines.next();
  while (line && is_blank(*line)) line = lines.next();
  if (!line) return false;
  // Prepared lines have up to three fields, and the second has pairs. Even a faulty one has mostly digits.
  const auto tabs = std::ranges::count(trim(*line), '\t');
  const std::size_t tab = line->find('\t');
  if (const std::size_t colon = line->find(':', tab);
      tabs > 0 && tabs < 3 && colon != std::string_view::npos) {
    // A time of day has a colon too, but a date stands before it.
    return trim(line->substr(tab, colon - tab)).find_first_of("-/", 1) != std::string_view::npos;
  }
  if (time_in_text(line->substr(0, tab), TimeStyle::date)) return true;
  return tabs >= 3 || line->find_first_not_of("0123456789 \t:.+-") != std::string_view::npos;
}

}  // namespace millstream::detail
