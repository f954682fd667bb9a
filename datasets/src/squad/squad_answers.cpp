#include "squad/squad_answers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "millstream/datasets/detail/passage.hpp"
#include "squad/squad_json.hpp"

namespace millstream::detail {
namespace {

bool starts_a_point(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }

/// The byte at which a code point starts, or the text's size if it has too few.
std::size_t byte_of_point(std::string_view text, std::int32_t point) {
  std::size_t at = 0;
  for (; at < text.size(); ++at) {
    if (starts_a_point(text[at]) && point-- == 0) break;
  }
  return at;
}

/// The match that starts the fewest code points from the byte `start`, and of two such the earlier; or npos.
std::size_t nearest_match(std::string_view context, std::string_view text, std::size_t start) {
  const std::size_t before = context.rfind(text, start);
  const std::size_t after = context.find(text, start);
  if (before == std::string_view::npos || after == std::string_view::npos) return std::min(before, after);
  const auto points = [context](std::size_t from, std::size_t to) {
    return std::ranges::count_if(context.substr(from, to - from), starts_a_point);
  };
  return points(before, start) <= points(start, after) ? before : after;
}

void add_answer(std::string text, std::int32_t point, SquadQuestion& question) {
  if (Passage::is_blank(text)) throw Error("an answer is empty");
  std::size_t start = byte_of_point(question.context, point);
  if (question.context.compare(start, text.size(), text) != 0) {
    constexpr const char* blanks = " \t\r\n";
    text.erase(text.find_last_not_of(blanks) + 1).erase(0, text.find_first_not_of(blanks));
    start = nearest_match(question.context, text, start);
    if (start == std::string::npos)
      throw Error(fmt::format("the answer '{}' is not in the context", one_line(text)));
    ++question.repaired_answers;
  }
  if (question.answers.empty()) question.answer_start = start;
  question.answers.push_back(std::move(text));
}

}  // namespace

void read_answers(const nlohmann::json& entry, SquadQuestion& question) {
  if (entry.contains("answers") && entry["answers"].is_object()) {
    const nlohmann::json& texts = list_member(entry["answers"], "text");
    const nlohmann::json& starts = list_member(entry["answers"], "answer_start");
    if (texts.size() != starts.size()) throw Error("'text' and 'answer_start' must be lists of one length");
    for (std::size_t i = 0; i < texts.size(); ++i) {
      if (!texts[i].is_string()) throw Error("'text' must be a list of texts");
      add_answer(texts[i], json_count(starts[i], "answer_start"), question);
    }
  } else {
    for (const nlohmann::json& answer : list_member(entry, "answers")) {
      const std::string& text = text_member(answer, "text");
      add_answer(text, count_member(answer, "answer_start"), question);
    }
  }
  if (question.answers.empty())
    throw Error("it has no answer",
                "SQuAD 2.0's unanswerable questions cannot be learnt or scored; --on-error skip "
                "--max-skipped 0.6 leaves them out");
}

}  // namespace millstream::detail
