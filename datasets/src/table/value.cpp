#include "table/value.hpp"

#include <fmt/format.h>
#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "ctr/ctr_text.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream::detail {
namespace {

/// The kinds of byte that a cell holds decide how much work it needs.
struct ByteKind {
  enum : std::uint8_t { digit = 1, letter = 2, e = 4, capital = 8, point = 16, other = 32, foreign = 64 };
};

constexpr auto byte_kinds = [] {
  std::array<std::uint8_t, 256> kinds{};
  for (int c = 0; c < 256; ++c) kinds.at(c) = c == 0 || c > 127 ? ByteKind::foreign : ByteKind::other;
  for (int c = '0'; c <= '9'; ++c) kinds.at(c) = ByteKind::digit;
  for (int c = 'a'; c <= 'z'; ++c) {
    kinds.at(c) = c == 'e' ? ByteKind::e : ByteKind::letter;
    kinds.at(c - 'a' + 'A') = kinds.at(c) | ByteKind::capital;
  }
  kinds.at('.') = ByteKind::point;
  return kinds;
}();

unsigned kinds_in(std::string_view text) {
  unsigned kinds = 0;
  for (const char c : text) kinds |= byte_kinds[static_cast<std::uint8_t>(c)];
  return kinds;
}

bool all_digits(std::string_view text) { return kinds_in(text) == ByteKind::digit; }
char in_lower_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// As pandas, R, databases and spreadsheets write a value that is not there.
constexpr std::array<std::string_view, 19> missing_words{
    "",  "na", "n/a", "nan",  "-nan",    "nat",     "null",  "none",  "<na>",  "-",
    "?", ".",  "\\n", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?"};

/// A double holds every whole number of up to this many digits. Longer ones are ids, and stay text.
constexpr std::size_t exact_digits = 15;
constexpr std::array<double, exact_digits> powers_of_ten{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                                         1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};

std::optional<double> plain_number(std::string_view text) {
  double number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  if (failure != std::errc() || end != text.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

/// The digits of a whole number whose thousands may be set apart by one of `marks`.
std::optional<std::string> ungrouped(std::string_view text, std::string_view marks) {
  const std::size_t first = text.find_first_of(marks);
  if (first == std::string_view::npos) return std::string(text);
  if (first == 0 || first > 3 || text[0] == '0' || (text.size() - first) % 4 != 0) return std::nullopt;
  std::string digits(text.substr(0, first));
  for (std::size_t at = first; at < text.size(); at += 4) {
    if (text[at] != text[first]) return std::nullopt;
    digits += text.substr(at + 1, 3);
  }
  return all_digits(digits) ? std::optional(digits) : std::nullopt;
}

std::optional<double> number_with(char mark, std::string_view text) {
  const std::size_t at = std::min(text.find(mark), text.size());
  auto plain = ungrouped(text.substr(0, at), mark == '.' ? ", '" : ". '");
  if (!plain || plain->starts_with('-')) return std::nullopt;
  if (at < text.size()) plain->append(".").append(text.substr(at + 1));
  return plain_number(*plain);
}

/// Removes one of `signs` from either end.
bool strip_sign(std::string_view& text, std::initializer_list<std::string_view> signs) {
  for (const std::string_view sign : signs) {
    if (!text.starts_with(sign) && !text.ends_with(sign)) continue;
    text = trim(text.substr(text.starts_with(sign) ? sign.size() : 0, text.size() - sign.size()));
    return true;
  }
  return false;
}

NumberReadings readings_of_folded(std::string_view text) {
  bool negative = text.size() > 2 && text.starts_with('(') && text.ends_with(')');
  if (negative) text = text.substr(1, text.size() - 2);
  if (text.starts_with('+')) text.remove_prefix(1);
  negative = negative || strip_sign(text, {"-"});
  if (strip_sign(text, {"$", "€", "£", "¥", "₹", "₩", "₽", "%"}))
    negative = negative || strip_sign(text, {"-"});
  const auto with = [&](char mark) {
    const auto number = number_with(mark, text);
    return number && negative ? -*number : number;
  };
  return {with('.'), with(',')};
}

Value text_value(std::string_view text) { return Value::of_hash(XXH3_64bits(text.data(), text.size())); }

std::optional<Value> number_value(std::string_view text, unsigned kinds, DecimalMark mark) {
  if (text.size() > exact_digits) {
    const std::string_view whole = text.ends_with(".0") ? text.substr(0, text.size() - 2) : text;
    if (whole.size() > exact_digits + (whole[0] == '-' ? 1 : 0) &&
        all_digits(whole.substr(whole[0] == '-' ? 1 : 0)))
      return text_value(whole);
  }
  const bool has_marks = (kinds & (ByteKind::point | ByteKind::other | ByteKind::foreign)) != 0;
  if (const auto number = mark == DecimalMark::point || !has_marks ? plain_number(text) : std::nullopt)
    return Value::of_number(*number);
  if (!has_marks) return std::nullopt;
  const auto [with_point, with_comma] = readings_of_folded(text);
  if (with_point && with_comma && *with_point != *with_comma && mark == DecimalMark::detect) {
    throw Error(fmt::format("{} could be {} or {}", excerpt(text), *with_point, *with_comma),
                "give --decimal point or --decimal comma");
  }
  if (with_comma && (mark == DecimalMark::comma || !with_point)) return Value::of_number(*with_comma);
  return with_point ? std::optional(Value::of_number(*with_point)) : std::nullopt;
}

Value value_of_folded(std::string_view text, unsigned kinds, DecimalMark mark) {
  const bool has_digit = (kinds & ByteKind::digit) != 0;
  if (has_digit && (kinds & ByteKind::letter) == 0) {
    if (const auto number = number_value(text, kinds, mark)) return *number;
  } else if (text.size() <= 9 && (!has_digit || text[0] == '#')) {
    if (std::ranges::count(missing_words, text) > 0) return {};
    if (text == "true" || text == "false") return Value::of_number(text == "true" ? 1 : 0);
    if (text == "inf" || text == "infinity") return Value::of_number(HUGE_VAL);
    if (text == "-inf" || text == "-infinity") return Value::of_number(-HUGE_VAL);
  }
  return text_value(text.ends_with('.') ? text.substr(0, text.size() - 1) : text);
}

/// Undoes what a word processor makes of quotes and dashes.
void straighten(std::string& text) {
  constexpr std::array<std::pair<std::string_view, char>, 8> marks{
      {{"‘", '\''}, {"’", '\''}, {"“", '"'}, {"”", '"'}, {"‐", '-'}, {"–", '-'}, {"—", '-'}, {"−", '-'}}};
  for (const auto& [curly, plain] : marks) {
    for (std::size_t at = text.find(curly); at != std::string::npos; at = text.find(curly, at))
      text.replace(at, curly.size(), 1, plain);
  }
}

/// Takes at most `exact_digits` bytes, which are digits and points.
std::optional<Value> short_decimal(std::string_view text) {
  std::int64_t digits = 0;
  unsigned points = 0;  // A bit for each byte, of which the last is the lowest.
  for (const char c : text) {
    const int is_point = c == '.' ? 1 : 0;
    digits += (digits * 9 + (c - '0')) & (is_point - 1);
    points = 2 * points + is_point;
  }
  if (!std::has_single_bit(points)) return std::nullopt;
  // Both numbers are exact, so their quotient is rounded as a parser would round it.
  return Value::of_number(static_cast<double>(digits) / powers_of_ten[std::countr_zero(points)]);
}

[[gnu::noinline]] Value value_of_any(std::string_view cell, unsigned kinds, DecimalMark mark) {
  if ((kinds & (ByteKind::capital | ByteKind::foreign)) == 0) return value_of_folded(cell, kinds, mark);
  if (cell.find('\0') != std::string_view::npos) throw Error("it holds a NUL byte, which no text does");
  if (!is_text(cell)) throw Error("it is not UTF-8 text", "name the file's encoding with --encoding");
  const std::string text = folded(cell);
  return value_of_folded(text, kinds_in(text), mark);
}

}  // namespace

// The commonest cells have short cuts: codes such as 68fd1e64, whole numbers and plain decimals.
Value value_of(std::string_view cell, DecimalMark mark) {
  if (cell.empty()) return {};
  const unsigned kinds = kinds_in(cell);
  if ((kinds | ByteKind::e) == (ByteKind::digit | ByteKind::letter | ByteKind::e)) return text_value(cell);
  if (kinds == ByteKind::digit && cell.size() <= exact_digits) {
    std::int64_t number = 0;
    for (const char c : cell) number = number * 10 + (c - '0');
    return Value::of_number(static_cast<double>(number));
  }
  if (kinds == (ByteKind::digit | ByteKind::point) && cell.size() <= exact_digits &&
      mark == DecimalMark::point) {
    if (const auto number = short_decimal(cell)) return *number;
  }
  return value_of_any(cell, kinds, mark);
}

NumberReadings number_readings(std::string_view cell) {
  if ((kinds_in(cell) & (ByteKind::digit | ByteKind::letter)) != ByteKind::digit) return {};
  return readings_of_folded(folded(cell));
}

std::string_view unit_in(std::string_view cell) { return trim(cell.substr(without_unit(cell).size())); }

std::string_view without_unit(std::string_view cell) {
  return cell.substr(0, cell.find_last_of("0123456789") + 1);
}

std::string folded(std::string_view text) {
  std::string result;
  if (is_ascii(text)) {
    result = trim(text);
    std::ranges::transform(result, result.begin(), in_lower_case);
    return result;
  }
  UErrorCode status = U_ZERO_ERROR;
  icu::StringByteSink<std::string> sink(&result);
  if (const icu::Normalizer2* form = icu::Normalizer2::getNFKCCasefoldInstance(status))
    form->normalizeUTF8(0, {text.data(), static_cast<std::int32_t>(text.size())}, sink, nullptr, status);
  if (U_FAILURE(status) != 0) throw RunFault(fmt::format("ICU has failed: {}", u_errorName(status)));
  straighten(result);
  return std::string(trim(result));
}

std::string name_key(std::string_view name) {
  const std::string whole = folded(name);
  std::string key = whole;
  std::erase_if(key, [](char c) { return std::string_view(" _-.#").find(c) != std::string_view::npos; });
  return key.empty() ? whole : key;
}

bool has_word(std::string_view name, std::string_view words) {
  const auto kinds_at = [name](std::size_t at) { return kinds_in(name.substr(at, 1)); };
  std::string word;
  for (std::size_t at = 0; at <= name.size(); ++at) {
    const bool is_letter = (kinds_at(at) & (ByteKind::letter | ByteKind::e)) != 0;
    const bool hump = at > 0 && (kinds_at(at) & ~kinds_at(at - 1) & ByteKind::capital) != 0;
    if (!is_letter || hump) {
      if (!word.empty() && words.find(fmt::format(" {} ", word)) != std::string_view::npos) return true;
      word.clear();
    }
    if (is_letter) word += in_lower_case(name[at]);
  }
  return false;
}

}  // namespace millstream::detail
