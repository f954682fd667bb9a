#include <unicode/uchar.h>

#include <algorithm>
#include <iterator>

#include "millstream/datasets/squad.hpp"
#include "squad/letters.hpp"

// The classes of characters are those of Python, in which the official script is written.
namespace millstream {
namespace {

bool is_ascii_mark(char32_t point) {
  return point < 128 && u_isgraph(static_cast<UChar32>(point)) != 0 &&
         u_isalnum(static_cast<UChar32>(point)) == 0;
}
bool is_in_word(char32_t point) {
  return (U_MASK(u_charType(static_cast<UChar32>(point))) & (U_GC_L_MASK | U_GC_N_MASK)) != 0;
}
bool is_between_words(char32_t point) { return u_isspace(static_cast<UChar32>(point)) != 0; }

std::vector<std::u32string> scored_words(std::string_view answer) {
  std::u32string text = detail::code_points(detail::lower_cased(answer));
  std::erase_if(text, is_ascii_mark);
  for (auto begin = text.begin(); begin != text.end();) {
    const auto end = std::find_if_not(begin, text.end(), is_in_word);
    const std::u32string_view word(begin, end);
    if (word == U"a" || word == U"an" || word == U"the") std::fill(begin, end, U' ');
    begin = std::find_if(end, text.end(), is_in_word);
  }

  std::vector<std::u32string> words;
  for (auto end = text.begin(); true;) {
    const auto begin = std::find_if_not(end, text.end(), is_between_words);
    if (begin == text.end()) return words;
    end = std::find_if(begin, text.end(), is_between_words);
    words.emplace_back(begin, end);
  }
}

double overlap_f1(std::vector<std::u32string> a, std::vector<std::u32string> b) {
  std::ranges::sort(a);
  std::ranges::sort(b);
  std::vector<std::u32string> shared;
  std::ranges::set_intersection(a, b, std::back_inserter(shared));
  return shared.empty() ? 0
                        : 2 * static_cast<double>(shared.size()) / static_cast<double>(a.size() + b.size());
}

}  // namespace

SquadScore squad_score(std::string_view prediction, const std::vector<std::string>& answers) {
  const std::vector<std::u32string> predicted = scored_words(prediction);
  SquadScore best;
  for (const std::string& answer : answers) {
    const std::vector<std::u32string> right = scored_words(answer);
    if (predicted == right) best.exact_match = 1;
    best.f1 = std::max(best.f1, overlap_f1(predicted, right));
  }
  return best;
}

}  // namespace millstream
