#include "squad/glove.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>
#include <unordered_set>

#include "millstream/readers/detail/line_reader.hpp"
#include "millstream/readers/detail/text.hpp"
#include "squad/letters.hpp"
#include "squad/lexicon.hpp"

namespace millstream::detail {
namespace {

constexpr const char* glove_layout =
    "each line of a GloVe file is a word and then its numbers, with spaces between them";

/// Knows which words of a file would be a better stand-in for some wanted word than those before them.
class GloveSieve {
 public:
  explicit GloveSieve(const std::vector<std::string>& wanted) {
    for (const std::string& word : wanted) {
      const StandIns others(word);
      forms_.insert(others.first.begin(), others.first.end());
      forms_.insert(others.last.begin(), others.last.end());
      if (others.looks) by_ending_[others.looks->ending].emplace_back(*others.looks, -1);
    }
  }

  bool passes(const std::string& word) {
    bool useful = forms_.erase(word) > 0;
    const WordLooks looks(word);
    const auto alike = by_ending_.find(looks.ending);
    if (alike == by_ending_.end()) return useful;
    for (auto& [other, most] : alike->second) {
      const int points = looks.points(other);
      useful = useful || points > most;
      most = std::max(most, points);
    }
    return useful;
  }

 private:
  std::unordered_set<std::string> forms_;
  std::unordered_map<std::string, std::vector<std::pair<WordLooks, int>>> by_ending_;
};

void split_at_blanks(std::string_view line, std::vector<std::string_view>& fields) {
  fields.clear();
  std::size_t begin = 0;
  for (std::size_t i = 0; i <= line.size(); ++i) {
    if (i < line.size() && line[i] != ' ' && line[i] != '\t') continue;
    if (i > begin) fields.push_back(line.substr(begin, i - begin));
    begin = i + 1;
  }
}

std::optional<float> vector_element(std::string_view field) {
  if (field.starts_with('+')) field.remove_prefix(1);
  double number = 0;  // A float would refuse one that is too small for it.
  const auto [end, failure] = std::from_chars(field.begin(), field.end(), number);
  if (failure != std::errc() || end != field.end() || !(std::abs(number) < 1e38)) return std::nullopt;
  return static_cast<float>(number);
}

/// word2vec and fastText start with the number of words and of dimensions.
bool is_vectors_header(std::span<const std::string_view> fields) {
  return fields.size() == 2 && std::ranges::all_of(fields, [](std::string_view field) {
           return field.find_first_not_of("0123456789") == std::string_view::npos;
         });
}

/// A few of GloVe's words have spaces in them, so the numbers are counted from the end.
std::string glove_word(std::span<const std::string_view> fields, std::size_t dimensions) {
  const std::size_t parts = fields.size() - std::min(fields.size(), dimensions);
  if (parts == 0 || (parts > 1 && vector_element(fields[parts - 1])))
    throw Error(fmt::format("there are {} values after the word, but {} on the first line", fields.size() - 1,
                            dimensions),
                glove_layout);
  const std::string_view word(fields.front().begin(), fields[parts - 1].end());
  check_text(word);
  return lookup_form(word);
}

void add_glove_line(std::span<const std::string_view> fields, GloveSieve& sieve, std::size_t leading,
                    GloveLines& kept) {
  if (kept.dimensions == 0) {
    for (const std::string_view field : fields) check_text(field);
    kept.dimensions = fields.size() - 1;
    if (kept.dimensions == 0) throw Error("there are no numbers after the word", glove_layout);
  }
  std::string word = glove_word(fields, kept.dimensions);
  // The first line is always kept, since it shows whether this is a file of numbers at all.
  if (!sieve.passes(word) && kept.words.size() >= std::max<std::size_t>(leading, 1)) return;
  kept.words.push_back(std::move(word));
  for (const std::string_view field : fields.last(kept.dimensions)) {
    const auto number = vector_element(field);
    if (!number)
      throw Error(fmt::format("'{}' is not a finite number", one_line(std::string(field.substr(0, 40)))),
                  glove_layout);
    kept.values.push_back(*number);
  }
}

}  // namespace

GloveLines read_glove(const std::string& path, const std::vector<std::string>& wanted, std::size_t leading) {
  GloveSieve sieve(wanted);
  GloveLines kept;
  LineReader lines(path);
  std::vector<std::string_view> fields;
  while (const auto line = lines.next()) {
    split_at_blanks(*line, fields);
    if (fields.empty() || (kept.dimensions == 0 && is_vectors_header(fields))) continue;
    try {
      add_glove_line(fields, sieve, leading, kept);
    } catch (const Error& error) {
      throw Error(lines.origin(), {}, error.cause(), error.hint());
    }
  }
  if (kept.dimensions == 0) throw Error({path}, {}, "the file has no word vector", glove_layout);
  return kept;
}

}  // namespace millstream::detail
