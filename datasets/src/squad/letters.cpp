#include "squad/letters.hpp"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "millstream/readers/detail/text.hpp"

namespace millstream::detail {

std::u32string code_points(std::string_view text) {
  if (is_ascii(text)) return {text.begin(), text.end()};
  const auto wide = icu::UnicodeString::fromUTF8(text);
  std::u32string points;
  for (std::int32_t i = 0; i < wide.length(); i = wide.moveIndex32(i, 1))
    points += static_cast<char32_t>(wide.char32At(i));
  return points;
}

std::string lower_cased(std::string_view text) {
  std::string lower;
  icu::StringByteSink sink(&lower);
  UErrorCode status = U_ZERO_ERROR;
  icu::CaseMap::utf8ToLower("", 0, text, sink, nullptr, status);
  return lower;
}

std::string capitalized(std::string_view word) {
  std::string result;
  for (const char32_t point : code_points(lower_cased(word)))
    result += to_utf8(result.empty() ? u_totitle(static_cast<UChar32>(point)) : point);
  return result;
}

std::string lookup_form(std::string_view word) {
  if (is_ascii(word)) return std::string(word);
  std::string form;
  for (char32_t symbol : symbols_of(word)) {
    if (symbol == U'‘' || symbol == U'’') symbol = '\'';
    if (symbol == U'“' || symbol == U'”') symbol = '"';
    form += to_utf8(symbol);
  }
  return form;
}

bool starts_in_upper_case(std::string_view word) {
  return !word.empty() && u_isupper(static_cast<UChar32>(code_points(word.substr(0, 4)).front())) != 0;
}

bool has_letter(std::string_view word) {
  return std::ranges::any_of(code_points(word),
                             [](char32_t point) { return u_isalpha(static_cast<UChar32>(point)) != 0; });
}

bool is_punctuation(std::string_view word) {
  return std::ranges::all_of(code_points(word), [](char32_t point) {
    return u_ispunct(static_cast<UChar32>(point)) != 0 && point != '%' && point != U'％';
  });
}

}  // namespace millstream::detail
