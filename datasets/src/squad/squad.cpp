#include "millstream/datasets/squad.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <memory>

#include "millstream/datasets/detail/passage.hpp"
#include "millstream/pipeline/detail/byte_stream.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/pipeline/sources.hpp"
#include "millstream/readers/detail/line_reader.hpp"
#include "millstream/readers/detail/text.hpp"
#include "squad/squad_answers.hpp"
#include "squad/squad_json.hpp"

namespace millstream {
namespace {

constexpr const char* squad_stage = "squad_questions";

/// JSON Lines start with a line that is a whole question.
bool starts_with_flat_line(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  const std::size_t end = text.find_first_of("\r\n");
  // SQuAD's own files are one long line, which need not be parsed twice.
  if (text.find_first_not_of(" \t\r\n", end) == std::string_view::npos) return false;
  return nlohmann::json::parse(text.substr(0, end), nullptr, false).contains("question");
}

class SquadFile {
 public:
  explicit SquadFile(const std::string& path) : path_(path) {
    const std::string text = detail::read_whole_text(path, 1U << 30U);
    if (starts_with_flat_line(text)) {
      read_lines(text);
    } else {
      read_document(text);
    }
    if (entries_.empty()) throw Error({path}, {}, "the file has no question");
  }

  std::int64_t size() const { return std::ssize(entries_); }

  SquadQuestion question(std::int64_t index, Answers answers) const {
    const auto [paragraph, entry, line] = entries_[index];
    SquadQuestion question{.id = detail::id_member(*entry, "id")};
    if (question.id.empty())
      throw Error({path_, line}, squad_stage, fmt::format("question number {} has no 'id'", index + 1));
    try {
      question.context = detail::text_member(*paragraph, "context");
      question.question = detail::text_member(*entry, "question");
      if (detail::Passage::is_blank(question.context)) throw Error("the context is empty");
      if (detail::Passage::is_blank(question.question)) throw Error("the question is empty");
      if (answers == Answers::required) detail::read_answers(*entry, question);
    } catch (const Error& error) {
      throw Error({path_, line}, squad_stage, detail::question_named(question.id) + error.cause(),
                  error.hint());
    }
    return question;
  }

 private:
  struct Entry {
    const nlohmann::json* paragraph;  ///< What holds the context, which a flat question does itself.
    const nlohmann::json* question;
    std::uint64_t line = 0;
  };

  void read_lines(std::string_view text) {
    auto lines = detail::LineReader::of_text(text, path_);
    while (const auto line = lines.next()) {
      if (detail::trim(*line).empty()) continue;
      try {
        const nlohmann::json& flat = documents_.emplace_back(detail::parse_json(std::string(*line), path_));
        entries_.push_back({&flat, &flat, lines.origin().line});
      } catch (const Error& error) {
        throw Error(lines.origin(), {}, error.cause());
      }
    }
  }

  void read_document(const std::string& text) {
    const nlohmann::json& json = documents_.emplace_back(detail::parse_json(text, path_));
    if (json.contains("question")) return entries_.push_back({&json, &json});
    std::string place;
    try {
      std::size_t articles = 0;
      for (const nlohmann::json& article : json.is_array() ? json : detail::list_member(json, "data")) {
        place = fmt::format("article {}: ", ++articles);
        if (article.contains("question")) {
          entries_.push_back({&article, &article});
          continue;
        }
        std::size_t paragraphs = 0;
        for (const nlohmann::json& paragraph : detail::list_member(article, "paragraphs")) {
          place = fmt::format("article {}, paragraph {}: ", articles, ++paragraphs);
          for (const nlohmann::json& entry : detail::list_member(paragraph, "qas"))
            entries_.push_back({&paragraph, &entry});
        }
      }
    } catch (const Error& error) {
      throw Error(
          {path_}, {}, place + error.cause(),
          "a SQuAD file nests data, paragraphs, qas and answers, or lists questions with their contexts");
    }
  }

  std::string path_;
  std::deque<nlohmann::json> documents_;  // It never moves its elements.
  std::vector<Entry> entries_;
};

}  // namespace

Reader<SquadQuestion> squad_questions(const std::string& path, Answers answers) {
  const auto file = std::make_shared<const SquadFile>(path);
  return indexed(file->size(), [file, answers](std::int64_t index) { return file->question(index, answers); },
                 {.name = squad_stage,
                  .version = detail::version_of(answers),
                  .file = path,
                  .fingerprint = detail::OfItsFile{[path] { return detail::hash_contents(path); }}});
}

std::string detail::read_whole_text(const std::string& path, std::size_t limit, const std::string& encoding) {
  ByteStream stream(path);
  if (!encoding.empty()) stream.recode_from(encoding);
  std::string text;
  for (std::string_view more; !(more = stream.read_some()).empty();) {
    text += more;
    if (text.size() > limit)
      throw Error({path}, {}, fmt::format("the file is over the limit of {} KiB", limit >> 10U));
  }
  try {
    check_text(text);
  } catch (const Error& error) {
    throw Error({path}, {}, error.cause(), error.hint());
  }
  text.erase(0, text.size() - without_byte_order_mark(text).size());
  return text;
}

std::string detail::question_named(const std::string& id) {
  return id.empty() ? "" : fmt::format("question {}: ", one_line(id));
}

}  // namespace millstream
