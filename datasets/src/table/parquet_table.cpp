#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/map.hpp"
#include "millstream/readers/detail/parquet_table.hpp"
#include "table/table_file.hpp"

namespace millstream::detail {
namespace {

/// How many of a column's units make a day, or 0 if it holds no dates.
std::int64_t ticks_in_day(std::string_view type) {
  if (!type.starts_with("date") && !type.starts_with("timestamp")) return 0;
  if (type.ends_with("[day]")) return 1;
  std::int64_t ticks = 86'400;
  for (const std::string_view unit : {"[s]", "[ms]", "[us]"}) {
    if (type.ends_with(unit)) break;
    ticks *= 1000;
  }
  return ticks;
}

void append_date(std::int64_t ticks, std::int64_t in_day, std::string& line) {
  const std::int64_t days = ticks / in_day - (ticks % in_day < 0 ? 1 : 0);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  fmt::format_to(std::back_inserter(line), "{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                 unsigned{date.day()});
  if (in_day == 1) return;
  const std::int64_t nanoseconds = (ticks % in_day + in_day) % in_day * (86'400'000'000'000 / in_day);
  const std::int64_t seconds = nanoseconds / 1'000'000'000;
  fmt::format_to(std::back_inserter(line), " {:02}:{:02}:{:02}.{:09}", seconds / 3600, seconds / 60 % 60,
                 seconds % 60, nanoseconds % 1'000'000'000);
}

template <class Number>
bool append_number(const FieldValue& value, std::int64_t in_day, std::string& line) {
  const auto* number = value.get_if<Number>();
  if (number == nullptr) return false;
  if constexpr (!std::is_arithmetic_v<Number>) {
    line += fmt::to_string(static_cast<float>(*number));
  } else if (in_day > 0) {
    append_date(static_cast<std::int64_t>(*number), in_day, line);
  } else {
    line += fmt::to_string(+*number);
  }
  return true;
}

void append_text(std::string_view text, std::string& line) {
  if (text.find_first_of(",\"\r\n") == std::string_view::npos) {
    line += text;
    return;
  }
  line += '"';
  for (const char c : text) line.append(c == '"' ? 2 : 1, c);
  line += '"';
}

template <class... Number>
void append_cell(const FieldValue& value, std::int64_t in_day, std::string& line, ElementList<Number...>) {
  if (const auto* text = value.get_if<std::string>()) return append_text(*text, line);
  if (!value.is_null()) (append_number<Number>(value, in_day, line) || ...);
}

}  // namespace

bool is_parquet(const std::string& path) { return first_bytes(path, 5) == "PAR1\x15"; }

ParquetLines parquet_lines(const std::string& path) {
  std::vector<std::string> names;
  std::vector<std::string> nested;
  std::vector<std::int64_t> in_day;
  for (const ParquetColumn& column : parquet_columns(path)) {
    const bool is_plain = column.type.find('<') == std::string::npos && column.type != "binary";
    (is_plain ? names : nested).push_back(column.name);
    if (is_plain) in_day.push_back(ticks_in_day(column.type));
  }
  const auto to_line = [in_day](const Record& record) {
    std::string line;
    for (std::size_t place = 0; const Record::Field& field : record) {
      if (place > 0) line += ',';
      append_cell(field.value, in_day.at(place++), line, Elements());
    }
    return line;
  };
  if (names.empty()) throw Error({path}, {}, "the file has no column of numbers, text or times");
  return {names, nested, parquet_table_rows(path, names) | map({"table_cells", version_of()}, to_line)};
}

}  // namespace millstream::detail
