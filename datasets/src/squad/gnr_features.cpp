#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "millstream/datasets/detail/passage.hpp"
#include "millstream/datasets/gnr.hpp"
#include "squad/letters.hpp"

namespace millstream {
namespace {

/// A word in lower case that says nothing of what a text is about.
bool is_filler(const std::string& word) {
  return word == "a" || word == "an" || word == "the" || word == "of" || detail::is_punctuation(word);
}

/// The first and last of the words that the first answer touches, without the fillers at its ends.
std::pair<std::size_t, std::size_t> answer_words(const SquadQuestion& question,
                                                 const std::vector<detail::Passage::Word>& words) {
  const auto begin = static_cast<std::int32_t>(question.answer_start);
  const auto end = begin + static_cast<std::int32_t>(question.answers.front().size());
  auto first = std::ranges::upper_bound(words, begin, {}, &detail::Passage::Word::end);
  auto past = std::ranges::lower_bound(words, end, {}, &detail::Passage::Word::begin);
  if (first >= past) throw Error("the answer covers no word");
  while (past - first > 1 && is_filler(detail::lower_cased(first->form))) ++first;
  while (past - first > 1 && detail::is_punctuation((past - 1)->form)) --past;
  return {first - words.begin(), past - 1 - words.begin()};
}

void add_label(const SquadQuestion& question, detail::Purpose purpose, detail::Passage& context,
               GnrSample& sample) {
  const auto answer = answer_words(question, context.words);
  std::vector<std::size_t>& ends = context.sentence_ends;
  if (purpose == detail::Purpose::training)
    std::erase_if(ends, [&answer](std::size_t end) { return end > answer.first && end <= answer.second; });
  const auto own = std::ranges::upper_bound(ends, answer.first);
  const std::size_t before = own == ends.begin() ? 0 : *(own - 1);
  sample.sentence = static_cast<std::int32_t>(own - ends.begin());
  sample.start = static_cast<std::int32_t>(answer.first - before);
  sample.end = static_cast<std::int32_t>(std::min(answer.second, *own - 1) - before);
}

/// `words` and `asked` are in lower case. Texts are compared, since two unknown words share an id.
void add_word_features(const std::vector<std::string>& words, const std::set<std::string>& asked,
                       GnrSample& sample) {
  std::map<std::string_view, int> counts;
  for (const std::string& word : words) ++counts[word];
  const auto [least, most] = std::ranges::minmax(counts | std::views::values);
  for (const std::string& word : words) {
    const bool telling = !is_filler(word);
    const int count = counts[word];
    sample.same_as_question.push_back(telling && asked.contains(word) ? 1 : 0);
    sample.repeated.push_back(telling && count > 1 ? 1 : 0);
    sample.repeated_intensity.push_back(static_cast<float>(count - least) /
                                        static_cast<float>(std::max(1, most - least)));
  }
}

}  // namespace

GnrSample detail::featurize(const SquadQuestion& question, const WordVectors& vectors,
                            detail::Purpose purpose) {
  GnrSample sample{.id = question.id, .text = question.context, .answers = question.answers};
  const detail::Passage asking(question.question);
  detail::Passage context(question.context);
  if (context.words.empty()) throw Error("the context is empty");
  if (asking.words.empty()) throw Error("the question is empty");
  if (!question.answers.empty()) add_label(question, purpose, context, sample);

  std::set<std::string> asked;
  for (const detail::Passage::Word& word : asking.words) {
    sample.question.push_back(vectors.id(word.form));
    asked.insert(detail::lower_cased(word.form));
  }
  std::vector<std::string> lower;
  std::size_t next = 0;
  for (const std::size_t end : context.sentence_ends) {
    sample.sentence_lengths.push_back(static_cast<std::int32_t>(end - next + 1));
    for (; next < end; ++next) {
      const detail::Passage::Word& word = context.words[next];
      sample.context.push_back(vectors.id(word.form));
      sample.spans.insert(sample.spans.end(), {word.begin, word.end});
      lower.push_back(detail::lower_cased(word.form));
    }
    sample.context.push_back(WordVectors::end_of_sentence);
    sample.spans.insert(sample.spans.end(), 2, context.words[end - 1].end);
    lower.emplace_back("<EOS>");
  }
  add_word_features(lower, asked, sample);
  return sample;
}

}  // namespace millstream
