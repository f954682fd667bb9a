#include "table/times.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <utility>

namespace millstream::detail {
namespace {

constexpr double seconds_in_day = 86'400;

std::optional<double> start_of_day(std::int64_t year, std::int64_t month, std::int64_t day) {
  if (year > 9999 || month > 12 || day > 31) return std::nullopt;
  const auto date =
      std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  if (!date.ok()) return std::nullopt;
  return seconds_in_day * static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
}

std::int64_t full_year(std::int64_t two_digits) { return two_digits + (two_digits < 69 ? 2000 : 1900); }

/// Takes a date and a time off the front of a text, piece by piece.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  std::optional<double> date(TimeStyle style) {
    if (name("montuewedthufrisatsun") > 0) skip(" ,.");
    std::array<Part, 3> parts{part()};
    const char mark = rest_.empty() ? ' ' : rest_[0];
    for (std::size_t i = 1; i < parts.size(); ++i) {
      if (!skip(" ,./-")) return std::nullopt;
      parts.at(i) = part();
    }
    auto [day, month, year] = parts;
    if (day.digits == 4) {
      std::swap(day, year);
    } else if (day.is_name()) {
      std::swap(day, month);
    } else if (!month.is_name()) {
      // 1.2.10 is a version, and 10-11-12 could be anything.
      if (year.digits == 2 && mark != '/' && (mark != '.' || day.digits + month.digits < 4))
        return std::nullopt;
      if (style == TimeStyle::date && mark != '.') return std::nullopt;
      if (style == TimeStyle::month_first) std::swap(day, month);
    }
    if (day.digits == 0 || (year.digits != 2 && year.digits != 4)) return std::nullopt;
    return start_of_day(year.digits == 2 ? full_year(year.value) : year.value, month.value, day.value);
  }

  /// The seconds from midnight in UTC, if the rest is a time of day or nothing.
  std::optional<double> time_of_day() {
    if (rest_.empty()) return 0;
    if (!skip(" ,Tt")) return std::nullopt;
    Part hour = number();
    if (hour.digits == 0 || !take(":")) return std::nullopt;
    const Part minute = number();
    const Part second = take(":") ? number() : Part();
    const Part fraction = take(".") || take(",") ? number() : Part();
    skip(" ");
    if (const bool late = take("pm"); (late || take("am")) && hour.value <= 12)
      hour.value = hour.value % 12 + (late ? 12 : 0);
    const std::int64_t minutes = hour.value * 60 + minute.value - offset();
    if (!rest_.empty() || hour.value > 23 || minute.digits != 2 || minute.value > 59 || second.value > 60)
      return std::nullopt;
    return static_cast<double>(minutes * 60 + second.value) +
           (fraction.value == 0 ? 0 : static_cast<double>(fraction.value) / std::pow(10, fraction.digits));
  }

 private:
  struct Part {
    bool is_name() const { return digits == 0 && value > 0; }

    std::int64_t value = 0;
    int digits = 0;
  };

  static char small(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

  bool take(std::string_view word) {
    if (!std::ranges::equal(rest_.substr(0, word.size()), word, {}, small)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  bool skip(std::string_view marks) {
    const std::size_t before = rest_.size();
    while (!rest_.empty() && std::ranges::count(marks, rest_[0]) > 0) rest_.remove_prefix(1);
    return rest_.size() < before;
  }

  Part number() {
    Part part;
    for (; !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9' && part.digits < 12; rest_.remove_prefix(1))
      part = {part.value * 10 + (rest_[0] - '0'), part.digits + 1};
    return part;
  }

  /// The place, from 1, of the next word among `names`, which are cut to three letters. Otherwise 0.
  std::int64_t name(std::string_view names) {
    if (rest_.empty() || rest_[0] < 'A') return 0;
    for (std::int64_t place = 1; !names.empty(); ++place, names.remove_prefix(3)) {
      if (!take(names.substr(0, 3))) continue;
      while (!rest_.empty() && small(rest_[0]) >= 'a' && small(rest_[0]) <= 'z') rest_.remove_prefix(1);
      return place;
    }
    return 0;
  }

  Part part() {
    const std::int64_t month = name("janfebmaraprmayjunjulaugsepoctnovdec");
    return month > 0 ? Part{month} : number();
  }

  /// In minutes ahead of UTC.
  std::int64_t offset() {
    skip(" ");
    if (rest_.empty() || take("z")) return 0;
    if (take("utc") || take("gmt")) skip(" ");
    const bool behind = take("-");
    if (!behind && !take("+")) return 0;
    const Part first = number();
    std::int64_t minutes = first.digits == 4 ? first.value / 100 * 60 + first.value % 100 : first.value * 60;
    if (take(":")) minutes += number().value;
    return behind ? -minutes : minutes;
  }

  std::string_view rest_;
};

/// Takes hours, minutes and seconds, as far as there are any, off the end of eight or more digits.
std::optional<double> time_in_digits(std::int64_t digits) {
  while (digits < 10'000'000'000'000) digits *= 100;
  const auto take = [&digits] { return std::exchange(digits, digits / 100) % 100; };
  const std::int64_t second = take();
  const std::int64_t minute = take();
  const std::int64_t hour = take();
  const std::int64_t day = take();
  const std::int64_t month = take();
  const auto start = start_of_day(digits, month, day);
  if (!start || digits < 1900 || digits > 2099 || hour > 23 || minute > 59 || second > 59)
    return std::nullopt;
  return *start + static_cast<double>((hour * 60 + minute) * 60 + second);
}

/// A short cut for the commonest spelling, 2024-01-31 18:05:30. Any other text gives NaN.
double time_in_usual_text(std::string_view text) {
  if (text.size() != 19 || text[4] != '-' || text[7] != '-' || (text[10] != ' ' && text[10] != 'T') ||
      text[13] != ':' || text[16] != ':')
    return NAN;
  unsigned overflows = 0;
  const auto two_digits = [&](std::size_t at) {
    const unsigned tens = static_cast<std::uint8_t>(text[at] - '0');
    const unsigned units = static_cast<std::uint8_t>(text[at + 1] - '0');
    overflows |= (tens + 6) | (units + 6);
    return tens * 10 + units;
  };
  const std::chrono::year_month_day date(
      std::chrono::year(static_cast<int>(two_digits(0) * 100 + two_digits(2))),
      std::chrono::month(two_digits(5)), std::chrono::day(two_digits(8)));
  const unsigned hour = two_digits(11);
  const unsigned minute = two_digits(14);
  const unsigned second = two_digits(17);
  if (overflows > 15 || hour > 23 || minute > 59 || second > 59 || !date.ok()) return NAN;
  return seconds_in_day * static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) +
         ((hour * 60 + minute) * 60 + second);
}

}  // namespace

std::optional<double> time_in_text(std::string_view text, TimeStyle style) {
  if (const double time = time_in_usual_text(text); !std::isnan(time)) return time;
  TimeScanner scanner(text);
  const auto day = scanner.date(style);
  const auto time = day ? scanner.time_of_day() : std::nullopt;
  return day && time ? std::optional(*day + *time) : std::nullopt;
}

std::optional<double> time_in_number(double number, TimeStyle style) {
  const auto between = [&number](double least, double end) { return number >= least && number < end; };
  if (style == TimeStyle::counter) return number;
  if (style == TimeStyle::unix_time) {
    for (int unit = 0; unit < 3 && number > 1e11; ++unit) number /= 1000;
    return between(6e8, 4.1e9) ? std::optional(number) : std::nullopt;  // From 1989 to 2099.
  }
  if (style == TimeStyle::serial_day)  // From 1954 to 2099.
    return between(20'000, 73'000) ? std::optional(std::round((number - 25'569) * seconds_in_day))
                                   : std::nullopt;
  if (!between(1e7, style == TimeStyle::yymmddhh ? 1e8 : 1e14) || number != std::floor(number))
    return std::nullopt;
  const auto digits = static_cast<std::int64_t>(number);
  if (style == TimeStyle::yyyymmdd) return time_in_digits(digits);
  return time_in_digits(full_year(digits / 1'000'000) * 1'000'000 + digits % 1'000'000);
}

std::string_view description_of(TimeStyle style) {
  constexpr std::array<std::string_view, 8> descriptions{"a date",
                                                         "a date with the day first",
                                                         "a date with the month first",
                                                         "YYYYMMDD",
                                                         "YYMMDDHH",
                                                         "a Unix time",
                                                         "a spreadsheet's date",
                                                         "a number"};
  return descriptions.at(static_cast<std::size_t>(style));
}

}  // namespace millstream::detail
