#include "millstream/datasets/detail/passage.hpp"

#include <fmt/format.h>
#include <unicode/brkiter.h>
#include <unicode/uchar.h>
#include <unicode/utext.h>

#include <algorithm>
#include <memory>
#include <set>

#include "millstream/pipeline/error.hpp"
#include "millstream/readers/detail/text.hpp"
#include "squad/letters.hpp"

namespace millstream::detail {
namespace {

using Words = std::vector<Passage::Word>;

void expect_icu_success(UErrorCode status) {
  if (U_FAILURE(status) != 0) throw Error(fmt::format("ICU cannot find words: {}", u_errorName(status)));
}

UChar32 first_point(const Passage::Word& word) {
  return static_cast<UChar32>(code_points(word.form).front());
}

bool is_invisible(char32_t symbol) {
  const auto point = static_cast<UChar32>(symbol);
  return u_isUWhiteSpace(point) != 0 || u_iscntrl(point) != 0;
}

/// An initial, a short title, or letters with stops among them.
bool takes_a_stop(const std::string& word) {
  static const std::set<std::string> known{
      "Mr", "Mrs", "Ms",  "Dr",  "Prof", "Rev",  "Gen",  "Col", "Lt",  "Capt", "Gov", "Sen", "St",    "Mt",
      "Jr", "Sr",  "Inc", "Ltd", "Co",   "Corp", "Bros", "No",  "Vol", "vs",   "ca",  "al",  "approx"};
  const std::u32string points = code_points(word);
  const std::size_t stop = points.rfind('.');
  const auto is_cased = u_hasBinaryProperty(static_cast<UChar32>(points.back()), UCHAR_CASED) != 0;
  return is_cased && (points.size() == 1 || known.contains(word) ||
                      (stop != std::u32string::npos && points.size() - stop <= 2));
}

/// The bytes of the clitic that ends a word, or 0.
std::int32_t clitic_bytes(std::string_view word) {
  for (const std::string_view apostrophe : {"'", "’"}) {
    const std::size_t at = word.rfind(apostrophe);
    if (at == std::string_view::npos || at == 0) continue;
    static const std::set<std::string> clitics{"s", "d", "m", "re", "ve", "ll"};
    const std::string rest = lower_cased(word.substr(at + apostrophe.size()));
    const auto bytes = static_cast<std::int32_t>(word.size() - at);
    if (clitics.contains(rest)) return bytes;
    if (rest == "t" && at > 1 && (word[at - 1] == 'n' || word[at - 1] == 'N')) return bytes + 1;
  }
  return 0;
}

void add_segment(std::string_view text, std::int32_t begin, std::int32_t end, Words& words) {
  // Unicode joins marks and invisible signs to whatever they follow, even to a space.
  const std::u32string points = code_points(text.substr(begin, end - begin));
  if (std::ranges::all_of(points, is_invisible)) return;
  const auto bytes = [](char32_t point) { return static_cast<std::int32_t>(to_utf8(point).size()); };
  for (auto point = points.begin(); is_invisible(*point); ++point) begin += bytes(*point);
  for (auto point = points.rbegin(); is_invisible(*point); ++point) end -= bytes(*point);

  const std::string_view segment = text.substr(begin, end - begin);
  if (segment == "." && !words.empty() && words.back().end == begin && takes_a_stop(words.back().form)) {
    words.back().end = end;
    words.back().form += '.';
    return;
  }
  const std::int32_t cut = end - clitic_bytes(segment);
  words.push_back({begin, cut, lookup_form(text.substr(begin, cut - begin))});
  if (cut < end) words.push_back({cut, end, lookup_form(text.substr(cut, end - cut))});
}

Words words_of(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  thread_local const std::unique_ptr<icu::BreakIterator> breaks(
      icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size follows.
  const icu::LocalUTextPointer utf8(utext_openUTF8(nullptr, text.data(), std::ssize(text), &status));
  expect_icu_success(breaks ? status : U_MISSING_RESOURCE_ERROR);
  breaks->setText(utf8.getAlias(), status);
  expect_icu_success(status);

  Words words;
  for (std::int32_t begin = breaks->first(), end = breaks->next(); end != icu::BreakIterator::DONE;
       begin = end, end = breaks->next())
    add_segment(text, begin, end, words);
  return words;
}

bool is_terminal(const Passage::Word& word) {
  return word.form == "…" || u_hasBinaryProperty(first_point(word), UCHAR_S_TERM) != 0;
}

bool is_closing(const Passage::Word& word, std::string_view text) {
  const std::string_view as_written = text.substr(word.begin, word.end - word.begin);
  const auto type = u_charType(static_cast<UChar32>(code_points(as_written).front()));
  return type == U_END_PUNCTUATION || type == U_FINAL_PUNCTUATION || as_written == "\"" || as_written == "'";
}

bool carries_on(const Passage::Word& word) {
  const UChar32 point = first_point(word);
  return u_islower(point) != 0 || u_charType(point) == U_DASH_PUNCTUATION ||
         std::u32string_view(U";,:；，：").find(point) != std::u32string_view::npos;
}

bool has_blank_line(std::string_view gap) {
  return std::ranges::count(gap, '\n') > 1 || std::ranges::count(gap, '\r') > 1;
}

/// ICU's own rule ends a sentence at every initial and at every line break, and so would cut wrapped text.
std::vector<std::size_t> sentences_of(const Words& words, std::string_view text) {
  std::vector<std::size_t> ends;
  const Passage::Word* terminal = nullptr;  // If nothing but closing marks has followed it.
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    const Passage::Word& next = words[i + 1];
    const std::string_view gap = text.substr(words[i].end, next.begin - words[i].end);
    if (is_terminal(words[i])) terminal = &words[i];
    const bool closes = terminal != nullptr && gap.empty() && (is_terminal(next) || is_closing(next, text));
    const bool stops =
        terminal != nullptr && !closes && !carries_on(next) && (!gap.empty() || terminal->form != ".");
    if (stops || has_blank_line(gap) || i + 1 - (ends.empty() ? 0 : ends.back()) == Passage::longest_sentence)
      ends.push_back(i + 1);
    if (!closes) terminal = nullptr;
  }
  ends.push_back(words.size());
  return ends;
}

}  // namespace

bool Passage::is_blank(std::string_view text) {
  if (text.size() > most_bytes)
    throw Error(fmt::format("the text is over the limit of {} KiB", most_bytes >> 10U),
                "ask about a part of it at a time");
  check_text(text);
  return std::ranges::all_of(code_points(text), is_invisible);
}

Passage::Passage(std::string_view text) {
  if (is_blank(text)) return;
  words = words_of(text);
  sentence_ends = sentences_of(words, text);
}

}  // namespace millstream::detail
