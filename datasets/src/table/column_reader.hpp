#pragma once

#include <optional>
#include <string>
#include <utility>

#include "table/table_file.hpp"
#include "table/times.hpp"
#include "table/value.hpp"

namespace millstream::detail {

/// How a column writes its values, where a single cell cannot tell.
struct ColumnStyle {
  std::optional<TimeStyle> time;
  std::string unit;                        ///< May follow each number.
  DecimalMark mark = DecimalMark::detect;  ///< For a file whose first rows do not tell.
};

/// Reads one column's cell of each row, as its file spells it. A time becomes a number of seconds.
class ColumnReader {
 public:
  ColumnReader(const TableFile& table, std::size_t place, ColumnStyle style = {})
      : name_(table.layout().names[place]),
        place_(place),
        mark_(table.decimal_mark(place, style.mark)),
        time_(style.time),
        unit_(std::move(style.unit)) {}

  /// Throws an Error that names the column.
  Value operator()(const Cells& cells) const;
  /// Throws "column '<name>': '<cell>' <fault>".
  [[noreturn]] void refuse(const Cells& cells, std::string_view fault, std::string hint = {}) const;

  /// Nothing if the cell is not a time in the column's style.
  std::optional<double> time_in(std::string_view cell) const;

  std::string_view cell(const Cells& cells) const { return cells[place_]; }
  const std::string& name() const { return name_; }
  std::size_t place() const { return place_; }
  ColumnStyle style() const { return {time_, unit_, mark_}; }

 private:
  std::string name_;
  std::size_t place_;
  DecimalMark mark_;
  std::optional<TimeStyle> time_;
  std::string unit_;
};

class LabelReader {
 public:
  /// With `Clicks::ignored`, the table need not have the column.
  LabelReader(const TableFile& table, const std::string& name, const std::string& positive, Clicks clicks);

  float operator()(const Cells& cells) const;

 private:
  std::optional<ColumnReader> column_;
  std::optional<Value> positive_;
  Clicks clicks_;
};

/// How a column writes its times, or nothing if its first rows are not times. `is_time` says that the column
/// is known to hold them, and `usual` how it wrote them in the training rows. Throws an Error if nothing
/// tells the days from the months.
std::optional<TimeStyle> find_time_style(const TableFile& table, std::size_t place, bool is_time,
                                         std::optional<TimeStyle> usual = {});

/// The unit that follows nearly all the numbers in a column's first rows, or nothing. Unless `is_number` says
/// otherwise, a few values such as 3G and 4G are names.
std::string find_unit(const TableFile& table, std::size_t place, bool is_number);

/// For a column that is not taken as a time: what its first rows seem to hold and would not be read as, and
/// what to do about that. It is empty if there is no such doubt.
std::string doubt_about(const TableFile& table, const ColumnReader& column);

}  // namespace millstream::detail
