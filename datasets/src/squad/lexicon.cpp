#include "squad/lexicon.hpp"

#include <algorithm>
#include <utility>

#include "millstream/readers/detail/text.hpp"
#include "squad/letters.hpp"

namespace millstream::detail {

WordLooks::WordLooks(std::string_view word)
    : capital(starts_in_upper_case(word)), head(code_points(lower_cased(word)).substr(0, 4)) {
  const std::u32string letters = code_points(word);
  length = std::ssize(letters);
  for (std::int64_t i = length - 5; i >= 0 && i < length; ++i) ending += to_utf8(letters[i]);
}

int WordLooks::points(const WordLooks& other) const {
  return static_cast<int>(capital == other.capital) +
         static_cast<int>(head.compare(0, 3, other.head, 0, 3) == 0) + static_cast<int>(head == other.head) +
         static_cast<int>(std::abs(length - other.length) < 5);
}

StandIns::StandIns(const std::string& word) : first{word, lower_cased(word)} {
  if (WordLooks own(word); own.length > 5) looks = std::move(own);
  if (!has_letter(word)) {
    last = {"13", "9", "100", "2.0"};
    return;
  }
  last.push_back(capitalized(word));
  for (const char mark : {'.', '/', ')', '('}) last.push_back(word.substr(0, word.find(mark)));
}

Lexicon::Lexicon(std::vector<std::string> words) : words_(std::move(words)) {
  for (std::int32_t place = 0; place < std::ssize(words_); ++place) {
    places_.emplace(words_[place], place);
    const WordLooks looks(words_[place]);
    if (!looks.ending.empty()) by_ending_[looks.ending].emplace_back(place, looks);
  }
}

std::optional<std::int32_t> Lexicon::closest(const std::string& word) const {
  const auto first_of = [this](const std::vector<std::string>& forms) -> std::optional<std::int32_t> {
    for (const std::string& form : forms) {
      if (const auto found = places_.find(form); found != places_.end()) return found->second;
    }
    return std::nullopt;
  };
  const StandIns others(word);
  if (const auto place = first_of(others.first)) return place;
  if (!others.looks) return first_of(others.last);
  const WordLooks& looks = *others.looks;
  const auto alike = by_ending_.find(looks.ending);
  if (alike == by_ending_.end()) return first_of(others.last);
  return std::ranges::max_element(alike->second, {},
                                  [&looks](const auto& other) { return looks.points(other.second); })
      ->first;
}

}  // namespace millstream::detail
