#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace millstream::detail {

/// How a column writes its times. Encoders store these numbers.
enum class TimeStyle : std::uint8_t {
  date,         ///< Text that can be read in only one way, such as 2024-02-01, 1 Feb 2024 or 01.02.2024.
  day_first,    ///< Also 01/02/2024.
  month_first,  ///< Also 02/01/2024.
  yyyymmdd,     ///< With hours, minutes and seconds, as far as they are given.
  yymmddhh,
  unix_time,   ///< In seconds, or in thousandths, millionths or billionths of one.
  serial_day,  ///< As spreadsheets count.
  counter,     ///< Any number, of which only the order is known.
};

/// Seconds since 1970 in UTC, for a date that may be followed by a time of day and an offset.
std::optional<double> time_in_text(std::string_view text, TimeStyle style);
/// Seconds since 1970, for a time that is written as one number.
std::optional<double> time_in_number(double number, TimeStyle style);

inline bool is_written_as_text(TimeStyle style) { return style <= TimeStyle::month_first; }
/// For messages, such as "YYMMDDHH".
std::string_view description_of(TimeStyle style);

}  // namespace millstream::detail
