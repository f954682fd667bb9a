#include "table/table_file.hpp"

#include <emmintrin.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "ctr/ctr_text.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/sequence.hpp"
#include "millstream/readers/detail/csv.hpp"
#include "table/value.hpp"

namespace millstream::detail {
namespace {

constexpr std::size_t most_table_columns = 10'000;

/// The cells of a column that can be read under only one decimal mark.
struct DecimalEvidence {
  explicit DecimalEvidence(std::span<const std::string> cells = {}) {
    std::size_t others = 0;
    for (const std::string& cell : cells) {
      const auto [with_point, with_comma] = number_readings(cell.ends_with(')') ? cell : without_unit(cell));
      points += with_point && !with_comma ? 1 : 0;
      commas += with_comma && !with_point ? 1 : 0;
      others += !with_point && !with_comma && (!is_text(cell) || value_of(cell).is_text()) ? 1 : 0;
    }
    is_numeric = others * 10 <= cells.size();
  }

  DecimalMark mark_or(DecimalMark otherwise) const {
    if (points == commas) return otherwise;
    return points > commas ? DecimalMark::point : DecimalMark::comma;
  }

  std::size_t points = 0;
  std::size_t commas = 0;
  bool is_numeric = false;
};

/// A column's own cells decide first, and then the other columns'.
std::vector<DecimalMark> decimal_marks_of(const std::vector<std::vector<std::string>>& head) {
  const std::vector<DecimalEvidence> columns(head.begin(), head.end());
  DecimalEvidence all;
  for (const DecimalEvidence& column : columns) {
    all.points += column.is_numeric ? column.points : 0;
    all.commas += column.is_numeric ? column.commas : 0;
  }
  std::vector<DecimalMark> marks;
  marks.reserve(columns.size());
  for (const DecimalEvidence& column : columns)
    marks.push_back(column.is_numeric ? column.mark_or(all.mark_or(DecimalMark::detect))
                                      : DecimalMark::point);
  return marks;
}

Reader<TextRows> blocks_of_lines(const Reader<std::string>& lines, std::uint64_t most) {
  const auto body = [most](Input<std::string> input) -> Sequence<TextRows> {
    TextRows block;
    Tag tag;
    while (block.first() + block.size() < most) {
      auto slot = co_await input;
      if (!slot) break;
      block.add(slot->tag.origin.line, slot->get());
      tag = std::move(slot->tag);
      if (!block.is_full()) continue;
      TextRows full = std::exchange(block, TextRows(block.first() + block.size()));
      co_yield Slot<TextRows>(tag, std::move(full));
    }
    if (block.size() > 0) co_yield Slot<TextRows>(tag, std::move(block));
  };
  return sequence({.name = "table_blocks", .version = version_of()}, body, lines);
}

/// A bit for each of up to 64 bytes, which is set where `text` has `byte`.
std::uint64_t places_of_byte(char byte, std::string_view text) {
  std::uint64_t places = 0;
  if (text.size() >= 16) {
    for (std::size_t next = 0; next < text.size(); next += 16) {
      const std::size_t at = std::min(next, text.size() - 16);
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&text[at]));
      places |= static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte))))
                << at;
    }
    return places;
  }
  for (std::size_t at = 0; at < text.size(); ++at) places |= std::uint64_t{text[at] == byte ? 1U : 0U} << at;
  return places;
}

}  // namespace

void Cells::cut(std::string_view row, char separator) {
  if (starts_.size() < row.size() + 2) starts_.resize(row.size() + 2);
  std::uint32_t* const starts = starts_.data();
  std::size_t count = 1;
  // No processor could predict where cells end, so the search for them must not branch on each byte.
  for (std::uint32_t at = 0; at < row.size(); at += 64) {
    for (std::uint64_t found = places_of_byte(separator, row.substr(at, 64)); found != 0; found &= found - 1)
      starts[count++] = at + std::countr_zero(found) + 1;
  }
  starts[count] = static_cast<std::uint32_t>(row.size() + 1);
  text_ = row.data();
  count_ = count;
}

void Cells::unquote(std::string_view row, char separator) {
  unquoted_.clear();
  starts_.assign(1, 0);
  for (const CsvCell& cell : split_csv(row, separator)) {
    if (cell.flaw != CsvCell::Flaw::none)
      throw Error(fmt::format("field {}: text follows its closing quote", starts_.size()));
    unquoted_.append(cell.text).push_back(separator);
    starts_.push_back(static_cast<std::uint32_t>(unquoted_.size()));
  }
  text_ = unquoted_.data();
  count_ = starts_.size() - 1;
}

void Cells::split(std::string_view row, const TableLayout& layout) {
  if (row.find('"') == std::string_view::npos) {
    cut(row, layout.separator);
  } else {
    unquote(row, layout.separator);
  }
  // Separators at the end of a row, or of the header, do no harm.
  const std::vector<std::string>& names = layout.names;
  for (std::size_t place = std::min(count_, names.size()); place < std::max(count_, names.size()); ++place) {
    if (place < names.size() ? names[place].empty() : (*this)[place].empty()) continue;
    const std::string fault = place < names.size() ? fmt::format("column '{}': it is missing", names[place])
                                                   : fmt::format("field {}: it has no name", place + 1);
    throw Error(fmt::format("{}; the row has {} fields, and the header {}", fault, count_, names.size()));
  }
}

bool Cells::try_split(std::string_view row, const TableLayout& layout) try {
  split(row, layout);
  return true;
} catch (const Error&) {
  return false;
}

TableFile::TableFile(std::string path, TableFormat format, const SoughtColumns& sought)
    : path_(std::move(path)), format_(std::move(format)) {
  if (kind_of(path_) == FileKind::pipe)
    throw Error({path_}, {}, "a table is read more than once, so it must be a regular file");
  if (is_parquet(path_)) {
    ParquetLines parquet = parquet_lines(path_);
    layout_.names = std::move(parquet.names);
    nested_columns_ = std::move(parquet.nested_columns);
    parquet_lines_ = std::move(parquet.lines);
  } else {
    layout_ = find_csv_layout(path_, format_.encoding, sought);
  }
  if (layout_.names.size() > most_table_columns)
    throw Error({path_}, {}, "the table is over the limit of 10,000 columns");
  for (const std::string& name : layout_.names) keys_.push_back(name_key(name));
  layout_.keeps_empty_rows = std::ranges::count(keys_, name_key(sought.label)) == 0;
  read_head();
  decimal_marks_ = format_.decimal == DecimalMark::detect ? decimal_marks_of(head_)
                                                          : std::vector(head_.size(), format_.decimal);
}

// Semicolons are the sign of a country that writes decimal commas. So are, between tabs, 1,234 and a 1.234
// that stands among whole numbers.
DecimalMark TableFile::decimal_mark(std::size_t place, DecimalMark usual) const {
  if (decimal_marks_[place] != DecimalMark::detect) return decimal_marks_[place];
  const auto any_cell = [&](auto holds) { return std::ranges::any_of(head_[place], holds); };
  const bool has_comma =
      any_cell([](const std::string& cell) { return cell.find(',') != std::string::npos; });
  if (usual == DecimalMark::comma) return has_comma ? usual : DecimalMark::detect;
  const bool has_point =
      any_cell([](const std::string& cell) { return cell.find('.') != std::string::npos; });
  const bool has_whole = any_cell([](const std::string& cell) {
    return !cell.empty() && cell.find_first_not_of("0123456789") == std::string::npos;
  });
  const bool is_open =
      layout_.separator == ';' || (layout_.separator != ',' && (has_comma || (has_point && has_whole)));
  return is_open ? DecimalMark::detect : DecimalMark::point;
}

void TableFile::read_head() {
  head_.resize(layout_.names.size());
  Cells cells;
  std::size_t bytes = 0;
  for (const TextRows& block : blocks(1000).open({.threads = 1})) {
    for (std::size_t row = 0; row < block.size(); ++row) {
      if (!cells.try_split(block.text(row), layout_)) continue;
      for (std::size_t place = 0; place < head_.size(); ++place) head_[place].emplace_back(cells[place]);
    }
    if (bytes += block.bytes(); bytes > 4U << 20U) break;
  }
}

std::optional<std::size_t> TableFile::find(const std::string& name) const {
  const bool exact = std::ranges::count(layout_.names, name) > 0;
  const std::vector<std::string>& among = exact ? layout_.names : keys_;
  const std::string key = exact ? name : name_key(name);
  if (std::ranges::count(among, key) > 1)
    throw Error({path_, layout_.header_line}, {}, fmt::format("the header has two columns '{}'", name));
  const auto found = std::ranges::find(among, key);
  return found == among.end() ? std::nullopt : std::optional<std::size_t>(found - among.begin());
}

std::vector<std::size_t> TableFile::places_of(const std::vector<std::string>& names) const {
  std::vector<std::size_t> places;
  std::vector<std::string_view> missing;
  for (const std::string& name : names) {
    if (const auto place = find(name)) {
      places.push_back(*place);
    } else {
      missing.push_back(name);
    }
  }
  if (missing.empty()) return places;

  std::vector<std::string> shown;
  for (const std::string& name : std::span(layout_.names).first(std::min<std::size_t>(keys_.size(), 50)))
    shown.push_back(excerpt(name));
  const auto is_number = [](const std::string& name) { return number_readings(name).with_point.has_value(); };
  throw Error({path_, layout_.header_line}, {},
              fmt::format("the header has no column '{}'", fmt::join(missing, "', '")),
              std::ranges::any_of(layout_.names, is_number)
                  ? "if the file has no header, add one, or name the columns with prepare table --header"
                  : fmt::format("its columns are {}{}", fmt::join(shown, ", "),
                                shown.size() < keys_.size() ? " and more" : ""));
}

Reader<TextRows> TableFile::blocks(std::uint64_t most) const {
  return parquet_lines_ ? blocks_of_lines(*parquet_lines_, most)
                        : csv_blocks(path_, format_.encoding, layout_, most);
}

Reader<std::string> TableFile::rows() const {
  if (parquet_lines_) return *parquet_lines_;
  const auto body = [](Input<TextRows> input) -> Sequence<std::string> {
    while (auto slot = co_await input) {
      const TextRows& block = slot->get();
      Tag tag = slot->tag;
      for (std::size_t row = 0; row < block.size(); ++row) {
        tag.id = block.first() + row;
        tag.origin.line = block.line(row);
        co_yield Slot<std::string>(tag, std::string(block.text(row)));
      }
    }
  };
  return sequence({.name = "table_rows", .version = version_of()}, body, blocks());
}

}  // namespace millstream::detail
