#include "millstream/tasks/text_scores.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "millstream/readers/detail/text.hpp"

namespace millstream {
namespace {

struct Edits {
  double total() const { return substitutions + deletions + insertions; }

  double substitutions = 0;
  double deletions = 0;
  double insertions = 0;
};

/// The fewest that turn the label into the reading. Where several ways are as short, the one is taken that
/// ends in a match, or else a substitution, or else a deletion.
template <class Sequence>
Edits edits_between(const Sequence& label, const Sequence& reading) {
  // row[j] is for the part of the label seen so far and the first j symbols of the reading.
  std::vector<Edits> row(reading.size() + 1);
  for (std::size_t j = 0; j < row.size(); ++j) row[j].insertions = static_cast<double>(j);
  for (const auto& symbol : label) {
    Edits diagonal = row[0];
    ++row[0].deletions;
    for (std::size_t j = 1; j < row.size(); ++j) {
      Edits above = row[j];
      Edits left = row[j - 1];
      diagonal.substitutions += symbol == reading[j - 1] ? 0 : 1;
      ++above.deletions;
      ++left.insertions;
      diagonal = std::exchange(row[j], std::ranges::min({diagonal, above, left}, {}, &Edits::total));
    }
  }
  return row.back();
}

std::vector<std::u32string_view> words_of(std::u32string_view text) {
  constexpr std::u32string_view spaces = U" \t\u00A0\u3000";
  std::vector<std::u32string_view> words;
  for (std::size_t start = text.find_first_not_of(spaces); start < text.size();) {
    const std::size_t end = text.find_first_of(spaces, start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(spaces, end);
  }
  return words;
}

}  // namespace

Metrics word_scores(std::string_view reading, std::string_view label) {
  const std::u32string expected = detail::symbols_of(label);
  const std::u32string read = detail::symbols_of(reading);
  const double edits = edits_between(expected, read).total();
  Metrics metrics;
  metrics.add("accuracy", edits == 0 ? 1 : 0);
  metrics.add("folded_accuracy",
              detail::folded_symbols_of(reading) == detail::folded_symbols_of(label) ? 1 : 0);
  metrics.add("cer", edits, static_cast<double>(expected.size()));
  const std::vector<std::u32string_view> words = words_of(expected);
  metrics.add("wer", edits_between(words, words_of(read)).total(), static_cast<double>(words.size()));
  return metrics;
}

Metrics edit_scores(std::string_view reading, std::string_view label) {
  const std::u32string expected = detail::symbols_of(label);
  const std::u32string read = detail::symbols_of(reading);
  const Edits edits = edits_between(expected, read);
  const auto longer = static_cast<double>(std::max({expected.size(), read.size(), std::size_t{1}}));
  Metrics metrics;
  metrics.add("error", edits.total() / longer);
  metrics.add("substitution_error", edits.substitutions / longer);
  metrics.add("deletion_error", edits.deletions / longer);
  metrics.add("insertion_error", edits.insertions / longer);
  metrics.add("sequence_error", edits.total() == 0 ? 0 : 1);
  return metrics;
}

}  // namespace millstream
