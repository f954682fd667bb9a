#include "millstream/datasets/gnr.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "millstream/pipeline/bucket.hpp"
#include "millstream/pipeline/shuffle.hpp"
#include "millstream/readers/list_files.hpp"
#include "millstream/readers/read_file.hpp"
#include "squad/letters.hpp"
#include "squad/squad_json.hpp"

namespace millstream {
namespace {

std::vector<std::int32_t> counts_member(const nlohmann::json& object, const char* key) {
  std::vector<std::int32_t> counts;
  for (const nlohmann::json& value : detail::list_member(object, key))
    counts.push_back(detail::json_count(value, key));
  if (counts.empty()) throw Error(fmt::format("'{}' is empty", key));
  return counts;
}

std::vector<float> feature_member(const nlohmann::json& object, const char* key, std::size_t words) {
  std::vector<float> values;
  for (const nlohmann::json& value : detail::list_member(object, key)) {
    const bool finite = value.is_number() && std::abs(value.get<double>()) < 1e38;
    if (!value.is_boolean() && !finite) throw Error(fmt::format("'{}' must hold finite numbers", key));
    values.push_back(value.is_boolean() ? static_cast<float>(value.get<bool>()) : value.get<float>());
  }
  if (values.size() != words)
    throw Error(fmt::format("'{}' has {} values for {} words", key, values.size(), words));
  return values;
}

void check_sentences(const GnrSample& sample) {
  const std::vector<std::int32_t>& lengths = sample.sentence_lengths;
  if (std::ranges::min(lengths) == 0 ||
      std::accumulate(lengths.begin(), lengths.end(), std::size_t{0}) != sample.context.size())
    throw Error(fmt::format("'sent_lengths' must be positive, and add up to the context's {} words",
                            sample.context.size()));
  if (sample.sentence >= std::ssize(lengths))
    throw Error(fmt::format("the answer's sentence, {}, is out of range: there are {}", sample.sentence,
                            lengths.size()));
  const std::int32_t words = lengths[sample.sentence] - 1;
  if (sample.start > sample.end || sample.end >= words)
    throw Error(fmt::format("the answer's span, {} to {}, is out of range: its sentence has {} words",
                            sample.start, sample.end, words));
}

void read_sample_text(const nlohmann::json& json, GnrSample& sample) {
  sample.text = detail::text_member(json, "text");
  sample.spans = counts_member(json, "spans");
  if (sample.spans.size() != 2 * sample.context.size() || !std::ranges::is_sorted(sample.spans) ||
      sample.spans.back() > std::ssize(sample.text))
    throw Error("'spans' must rise, and give each word's two ends in 'text'");
  for (const nlohmann::json& answer : detail::list_member(json, "answers")) {
    if (!answer.is_string() || answer.get_ref<const std::string&>().empty())
      throw Error("'answers' must hold texts");
    sample.answers.push_back(answer);
  }
}

GnrSample parse_gnr_sample(const FileBytes& file) {
  const nlohmann::json json = detail::parse_json(file.contents, file.path);
  GnrSample sample{.id = detail::id_member(json, "qa_id")};
  try {
    sample.question = counts_member(json, "question");
    sample.context = counts_member(json, "context");
    sample.sentence_lengths = counts_member(json, "sent_lengths");
    sample.same_as_question = feature_member(json, "same_as_question_word", sample.context.size());
    sample.repeated = feature_member(json, "repeated_words", sample.context.size());
    sample.repeated_intensity = feature_member(json, "repeated_intensity", sample.context.size());
    sample.sentence = detail::count_member(json, "ans_sentence");
    sample.start = detail::count_member(json, "ans_start");
    sample.end = detail::count_member(json, "ans_end");
    check_sentences(sample);
    if (json.contains("spans")) read_sample_text(json, sample);
  } catch (const Error& error) {
    throw Error(detail::question_named(sample.id) + error.cause());
  }
  return sample;
}

std::vector<float> capitals_in(const GnrSample& sample) {
  std::vector<float> flags(sample.context.size());
  for (std::size_t i = 0; i < std::min(flags.size(), sample.spans.size() / 2); ++i) {
    const std::int32_t begin = sample.spans[2 * i];
    flags[i] = detail::starts_in_upper_case(
                   std::string_view(sample.text).substr(begin, sample.spans[2 * i + 1] - begin))
                   ? 1
                   : 0;
  }
  return flags;
}

}  // namespace

void columns(const GnrSample& sample, Columns& out) {
  const auto by_sentence = [&]<class E>(const char* name, const std::vector<E>& values) {
    std::vector<std::span<const E>> sentences;
    sentences.reserve(sample.sentence_lengths.size());
    std::size_t at = 0;
    for (const std::size_t length : sample.sentence_lengths) {
      if (length > values.size() - at) throw Error(fmt::format("'{}' is shorter than the sentences", name));
      sentences.emplace_back(values.data() + at, length);
      at += length;
    }
    out.nested(name, sentences);
  };
  out.ragged("question", sample.question);
  by_sentence("documents", sample.context);
  by_sentence("same_as_question", sample.same_as_question);
  by_sentence("repeated_words", sample.repeated);
  by_sentence("repeated_intensity", sample.repeated_intensity);
  by_sentence("capitalized", capitals_in(sample));
  out.dense("sen_idx", sample.sentence);
  out.dense("start_idx", sample.start);
  out.dense("end_idx", sample.end - sample.start);
  out.ragged("id", sample.id);
  out.ragged("text", sample.text);
  out.ragged("spans", sample.spans);
  out.nested("answers", sample.answers);
}

std::string detail::to_json(const GnrSample& sample) {
  const auto list = [](const auto& numbers) { return fmt::format("[{}]", fmt::join(numbers, ",")); };
  std::string json = fmt::format(
      R"({{"qa_id":{},"question":{},"context":{},"sent_lengths":{},"ans_sentence":{},"ans_start":{},"ans_end":{},)"
      R"("same_as_question_word":{},"repeated_words":{},"repeated_intensity":{})",
      nlohmann::json(sample.id).dump(), list(sample.question), list(sample.context),
      list(sample.sentence_lengths), sample.sentence, sample.start, sample.end, list(sample.same_as_question),
      list(sample.repeated), list(sample.repeated_intensity));
  if (!sample.spans.empty())
    json += fmt::format(R"(,"text":{},"spans":{},"answers":{})", nlohmann::json(sample.text).dump(),
                        list(sample.spans), nlohmann::json(sample.answers).dump());
  return json + "}\n";
}

Reader<GnrSample> gnr_samples(const std::filesystem::path& folder, std::size_t shuffle) {
  return list_files(folder, {.extensions = {".json"}}) | millstream::shuffle(shuffle) | read_file() |
         map({.name = "gnr_samples", .version = detail::version_of()}, &parse_gnr_sample);
}

std::function<Reader<Batch>(const Reader<GnrSample>&)> gnr_buckets(std::size_t batch_size) {
  return bucket(batch_size, [](const GnrSample& sample) { return sample.context.size(); },
                {.bounds = {100, 130, 170, 240}});
}

}  // namespace millstream
