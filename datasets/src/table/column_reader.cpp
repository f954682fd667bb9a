#include "table/column_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "ctr/ctr_text.hpp"

namespace millstream::detail {
namespace {

/// Missing values aside.
std::set<std::string_view> distinct_in_head(const TableFile& table, std::size_t place) {
  std::set<std::string_view> distinct;
  for (const std::string& cell : table.head(place)) {
    if (is_text(cell) && !value_of(cell).is_missing()) distinct.insert(cell);
  }
  return distinct;
}

/// The text with a 9 for each digit.
std::string shape_of(std::string_view cell) {
  std::string shape(cell);
  std::ranges::replace_if(shape, [](char c) { return c >= '0' && c <= '9'; }, '9');
  return shape;
}

/// Reads on until a date is valid in only one order.
TimeStyle find_date_order(const TableFile& table, std::size_t place, std::optional<TimeStyle> usual) {
  std::optional<std::pair<std::uint64_t, std::string>> doubt;
  Cells cells;
  for (const TextRows& block : table.blocks().open({.threads = 1})) {
    for (std::size_t row = 0; row < block.size(); ++row) {
      if (!cells.try_split(block.text(row), table.layout())) continue;
      const auto day_first = time_in_text(cells[place], TimeStyle::day_first);
      const auto month_first = time_in_text(cells[place], TimeStyle::month_first);
      if (day_first.has_value() != month_first.has_value())
        return day_first ? TimeStyle::day_first : TimeStyle::month_first;
      if (!doubt && day_first != month_first) doubt.emplace(block.line(row), cells[place]);
    }
  }
  if (!doubt || usual == TimeStyle::day_first) return TimeStyle::day_first;
  if (usual == TimeStyle::month_first) return TimeStyle::month_first;
  throw Error({table.path(), doubt->first}, {},
              fmt::format("column '{}': {} could have the day or the month first, and no other row tells",
                          table.layout().names[place], excerpt(doubt->second)),
              "give --date-order day-first or --date-order month-first");
}

}  // namespace

std::optional<double> ColumnReader::time_in(std::string_view cell) const {
  if (!time_) return std::nullopt;
  if (is_written_as_text(*time_)) return time_in_text(cell, *time_);
  if (!is_text(cell)) return std::nullopt;
  const Value value = value_of(cell, mark_ == DecimalMark::comma ? mark_ : DecimalMark::point);
  // A count of nanoseconds has so many digits that it passes for text.
  const auto number = value.is_number() ? value.number() : number_readings(cell).with_point;
  return number ? time_in_number(*number, *time_) : std::nullopt;
}

Value ColumnReader::operator()(const Cells& cells) const {
  const std::string_view text = cell(cells);
  try {
    if (!time_) return value_of(!unit_.empty() && unit_in(text) == unit_ ? without_unit(text) : text, mark_);
    if (const auto time = time_in(text)) return Value::of_number(*time);
    if (value_of(text).is_missing()) return {};
  } catch (const RunFault&) {
    throw;
  } catch (const Error& error) {
    throw Error(fmt::format("column '{}': {}", name_, error.cause()), error.hint());
  }
  refuse(cells, fmt::format("is not {}", description_of(*time_)),
         "if the column holds no times, prepare the table with --category or --drop for it");
}

void ColumnReader::refuse(const Cells& cells, std::string_view fault, std::string hint) const {
  throw Error(fmt::format("column '{}': {} {}", name_, excerpt(cell(cells)), fault), std::move(hint));
}

LabelReader::LabelReader(const TableFile& table, const std::string& name, const std::string& positive,
                         Clicks clicks)
    : clicks_(clicks) {
  if (clicks != Clicks::ignored) column_.emplace(table, table.places_of({name}).front());
  if (positive.empty() || !column_) return;
  const Value wanted = positive_.emplace(value_of(trim(positive)));
  // Labels that are written in another way would all count as 0.
  const std::set<std::string_view> labels = distinct_in_head(table, column_->place());
  const auto is_alike = [wanted](std::string_view label) {
    return value_of(label).is_number() == wanted.is_number();
  };
  if (!labels.empty() && std::ranges::none_of(labels, is_alike)) {
    throw Error({table.path()}, {},
                fmt::format("column '{}': it has labels such as {}, but the one that counts as 1 is {}", name,
                            excerpt(*labels.begin()), excerpt(positive)));
  }
}

float LabelReader::operator()(const Cells& cells) const {
  static const std::array words{value_of("no"), value_of("yes"), value_of("n"),
                                value_of("y"),  value_of("f"),   value_of("t")};
  if (!column_) return 0;
  const Value label = (*column_)(cells);
  if (label.is_missing()) throw Error(fmt::format("column '{}': the label is missing", column_->name()));
  if (positive_) return label == *positive_ ? 1 : 0;
  if (label.is_number()) {
    const double number = label.number();
    if (number == 0 || number == 1 || (clicks_ == Clicks::real && std::abs(number) < 1e38))
      return static_cast<float>(number);
  } else if (const auto* word = std::ranges::find(words, label); word != words.end()) {
    return static_cast<float>((word - words.begin()) % 2);
  }
  column_->refuse(cells, "is not 0 or 1, true or false, or yes or no",
                  "for other labels, prepare table --positive names the one that counts as 1");
}

std::optional<TimeStyle> find_time_style(const TableFile& table, std::size_t place, bool is_time,
                                         std::optional<TimeStyle> usual) {
  using enum TimeStyle;
  const std::set<std::string_view> distinct = distinct_in_head(table, place);
  // A few faulty cells must not hide a column of times. Reading them gives an error with their line.
  const int tenths = is_time ? 5 : 9;
  const auto fits = [&](TimeStyle style) {
    const ColumnReader column(table, place, {style});
    const auto is_one = [&column](std::string_view cell) { return column.time_in(cell).has_value(); };
    return !distinct.empty() && std::ranges::count_if(distinct, is_one) * 10 >= std::ssize(distinct) * tenths;
  };

  if (usual && !is_written_as_text(*usual) && fits(*usual)) return usual;
  const DateOrder order = table.format().date_order;
  if (order == DateOrder::detect && fits(date)) return date;
  if (fits(day_first) || fits(month_first)) {
    if (order == DateOrder::detect) return find_date_order(table, place, usual);
    return order == DateOrder::day_first ? day_first : month_first;
  }
  // Few other numbers are valid dates digit by digit, but any number in a wide range could be a count of
  // time.
  const std::string& name = table.layout().names[place];
  const bool is_date = is_time || has_word(name, " date datetime timestamp created updated ");
  is_time = is_date || has_word(name, " time stamp epoch ts at day hour ");
  for (const TimeStyle style : {yyyymmdd, yymmddhh}) {
    if ((is_time || table.head(place).size() >= 20) && fits(style)) return style;
  }
  if (is_time && fits(unix_time)) return unix_time;
  if (is_date && fits(serial_day)) return serial_day;
  return std::nullopt;
}

std::string find_unit(const TableFile& table, std::size_t place, bool is_number) {
  const std::set<std::string_view> distinct = distinct_in_head(table, place);
  std::map<std::string_view, std::size_t> units;
  for (const std::string_view cell : distinct) {
    if (value_of(cell).is_text() && value_of(without_unit(cell)).is_number()) ++units[unit_in(cell)];
  }
  for (const auto& [unit, count] : units) {
    if (count * 10 >= distinct.size() * 9 && (is_number || count > 10)) return std::string(unit);
  }
  return {};
}

std::string doubt_about(const TableFile& table, const ColumnReader& column) {
  const std::set<std::string_view> distinct = distinct_in_head(table, column.place());
  const auto mostly = [&](const auto& holds) {
    return distinct.size() > 1 && std::ranges::count_if(distinct, holds) * 10 >= std::ssize(distinct) * 9;
  };
  for (const TimeStyle style : {TimeStyle::unix_time, TimeStyle::serial_day}) {
    const ColumnReader as_time(table, column.place(), {style});
    const auto is_recent = [&as_time](std::string_view cell) {
      const double time = as_time.time_in(cell).value_or(0);
      return time > 1.1e9 && time < 2.2e9;  // From 2004 to 2039.
    };
    if (distinct.size() > 1 && std::ranges::all_of(distinct, is_recent))
      return fmt::format("is not taken as a time, but may be {}; if so, name it with --time",
                         description_of(style));
  }
  const auto is_like_a_date = [](std::string_view cell) {
    const std::string shape = shape_of(cell);
    return shape == "9999-99" ||
           std::ranges::any_of(std::array{"9999-99-99", "99-99-99", "99/99/99"},
                               [&shape](const char* start) { return shape.starts_with(start); });
  };
  if (mostly(is_like_a_date))
    return "is not taken as a time, since its dates are in no known form; write them as 2024-01-31 18:05";
  const auto is_like_an_amount = [](std::string_view cell) {
    const std::string_view rest = cell.substr(std::min(cell.find_first_of("0123456789"), cell.size()));
    const Value number = value_of(without_unit(rest));
    return value_of(cell).is_text() && number.is_number() &&
           without_unit(rest).find_first_of(".,") != std::string_view::npos;
  };
  if (distinct.size() > 10 && column.style().unit.empty() && mostly(is_like_an_amount))
    return "is not taken as a number, since text stands beside its numbers; if they are amounts, remove the "
           "text";
  return {};
}

}  // namespace millstream::detail
