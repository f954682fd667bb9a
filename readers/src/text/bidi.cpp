#include "millstream/readers/bidi.hpp"

#include <unicode/ubidi.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <unicode/uscript.h>

#include <algorithm>
#include <array>

#include "millstream/pipeline/error.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream {
namespace {

using icu::UnicodeString;

UnicodeString as_utf16(std::string_view text) {
  return UnicodeString::fromUTF8({text.data(), static_cast<std::int32_t>(text.size())});
}

std::string as_utf8(const UnicodeString& text) {
  std::string bytes;
  return text.toUTF8String(bytes);
}

void expect_success(UErrorCode status) {
  if (U_FAILURE(status) != 0)
    throw Error(std::string("the text cannot be reordered: ") + u_errorName(status));
}

/// `text` must outlive the result.
icu::LocalUBiDiPointer analysed(const UnicodeString& text, UBiDiLevel level, UBiDiReorderingMode mode) {
  icu::LocalUBiDiPointer bidi(ubidi_open());
  UErrorCode status = U_ZERO_ERROR;
  ubidi_setReorderingMode(bidi.getAlias(), mode);
  ubidi_setPara(bidi.getAlias(), text.getBuffer(), text.length(), level, nullptr, &status);
  expect_success(status);
  return bidi;
}

UnicodeString reordered(const UnicodeString& text, UBiDiLevel level = UBIDI_DEFAULT_LTR,
                        UBiDiReorderingMode mode = UBIDI_REORDER_DEFAULT) {
  std::u16string result(text.length(), u'\0');
  UErrorCode status = U_ZERO_ERROR;
  const std::int32_t length =
      ubidi_writeReordered(analysed(text, level, mode).getAlias(), result.data(), text.length(),
                           UBIDI_KEEP_BASE_COMBINING | UBIDI_DO_MIRRORING, &status);
  expect_success(status);
  return {result.data(), length};
}

std::int32_t count_with(const UnicodeString& text, std::initializer_list<UCharDirection> directions) {
  std::int32_t count = 0;
  for (std::int32_t at = 0; at < text.length(); at = text.moveIndex32(at, 1))
    count += static_cast<std::int32_t>(std::ranges::count(directions, u_charDirection(text.char32At(at))));
  return count;
}

/// Digits, punctuation and marks belong to the script that they follow.
void add_by_script(const UnicodeString& text, bool right_to_left, std::vector<detail::TextRun>& runs) {
  const auto first = std::ssize(runs);
  runs.push_back({{}, right_to_left});
  UScriptCode current = USCRIPT_COMMON;
  for (std::int32_t at = 0; at < text.length(); at = text.moveIndex32(at, 1)) {
    UErrorCode status = U_ZERO_ERROR;
    if (const UScriptCode script = uscript_getScript(text.char32At(at), &status);
        script > USCRIPT_INHERITED) {
      if (current != USCRIPT_COMMON && script != current) runs.push_back({{}, right_to_left});
      current = script;
    }
    runs.back().text += static_cast<char32_t>(text.char32At(at));
  }
  if (right_to_left) std::reverse(runs.begin() + first, runs.end());
}

}  // namespace

bool has_right_to_left(std::string_view text) {
  return !detail::is_ascii(text) &&
         count_with(as_utf16(text), {U_RIGHT_TO_LEFT, U_RIGHT_TO_LEFT_ARABIC, U_ARABIC_NUMBER}) > 0;
}

std::string in_display_order(std::string_view typed) {
  return has_right_to_left(typed) ? as_utf8(reordered(as_utf16(typed))) : std::string(typed);
}

// The algorithm has no exact inverse. ICU has several near ones, so each is put to the test.
std::string in_typed_order(std::string_view displayed) {
  if (!has_right_to_left(displayed)) return std::string(displayed);
  const UnicodeString shown = as_utf16(displayed);
  const bool mostly_from_right =
      count_with(shown, {U_RIGHT_TO_LEFT, U_RIGHT_TO_LEFT_ARABIC}) >= count_with(shown, {U_LEFT_TO_RIGHT});
  const std::array<UBiDiLevel, 2> levels = mostly_from_right
                                               ? std::array<UBiDiLevel, 2>{UBIDI_RTL, UBIDI_LTR}
                                               : std::array<UBiDiLevel, 2>{UBIDI_LTR, UBIDI_RTL};
  for (const UBiDiLevel level : levels) {
    for (const UBiDiReorderingMode mode :
         {UBIDI_REORDER_INVERSE_LIKE_DIRECT, UBIDI_REORDER_DEFAULT, UBIDI_REORDER_INVERSE_NUMBERS_AS_L}) {
      if (const UnicodeString typed = reordered(shown, level, mode); reordered(typed) == shown)
        return as_utf8(typed);
    }
  }
  return as_utf8(reordered(shown, levels[0], UBIDI_REORDER_INVERSE_LIKE_DIRECT));
}

std::vector<detail::TextRun> detail::runs_of(std::u32string_view typed) {
  const UnicodeString text = as_utf16(to_utf8(typed));
  const icu::LocalUBiDiPointer bidi = analysed(text, UBIDI_DEFAULT_LTR, UBIDI_REORDER_DEFAULT);
  UErrorCode status = U_ZERO_ERROR;
  const std::int32_t count = ubidi_countRuns(bidi.getAlias(), &status);
  expect_success(status);
  std::vector<TextRun> runs;
  for (std::int32_t run = 0; run < count; ++run) {
    std::int32_t start = 0;
    std::int32_t length = 0;
    const UBiDiDirection direction = ubidi_getVisualRun(bidi.getAlias(), run, &start, &length);
    add_by_script(text.tempSubString(start, length), direction == UBIDI_RTL, runs);
  }
  return runs;
}

}  // namespace millstream
