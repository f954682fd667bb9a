#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "gnr.hpp"
#include "millstream/command/log.hpp"
#include "millstream/datasets/detail/passage.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/tasks/gnr.hpp"
#include "millstream/trainer/trainer.hpp"

namespace millstream::command {
namespace {

constexpr Output file_of_answers{.description = "a file of answers",
                                 .start = R"(\{\n".*": "|[01]\.\d{4}\t.*\n|query:\t.*\ndocuments:)"};

struct InferGnr {
  std::string context;
  std::string question;
  std::size_t top = 5;
  std::string glove;
};

void widen_vocabulary(Gnr& gnr, const std::string& glove, const Reader<SquadQuestion>& questions,
                      const Common& common) {
  if (!glove.empty())
    gnr = gnr.with_vectors(gnr.vectors().with_glove(glove, squad_words({questions}, common.open())));
}

Reader<Batch> asked_batches(Gnr& gnr, const Request& request, const std::string& glove, Answers answers,
                            const Common& common) {
  if (detail::kind_of(request.input) == FileKind::folder) {
    detail::require(glove.empty(),
                    "--glove needs a SQuAD file: prepared samples already have their words' ids");
    return gnr.batches(gnr.labelled(gnr_input(request.input, "dev")), request.batch_size);
  }
  const Reader<SquadQuestion> questions = squad_questions(request.input, answers);
  widen_vocabulary(gnr, glove, questions, common);
  return gnr.batches(gnr.samples(questions), request.batch_size);
}

/// An answer may run over the end of a line.
std::string on_one_line(std::string_view text) {
  std::string line;
  for (const char c : text) {
    const bool blank = c == ' ' || (c >= '\t' && c <= '\r');
    if (!blank || !line.ends_with(' ')) line += blank ? ' ' : c;
  }
  return detail::one_line(line);
}

Report deliver(const std::string& text, std::uint64_t samples, const Request& request) {
  if (request.out.empty()) {
    fmt::print("{}", text);
    return {};
  }
  write_output(request.out, file_of_answers, text);
  return Report().add("samples", samples);
}

Report answer_one(Gnr& gnr, const InferGnr& flags, const Request& request, const Common& common) {
  const SquadQuestion asked{
      detail::read_whole_text(flags.context, detail::Passage::most_bytes, common.list.encoding),
      flags.question};
  if (detail::Passage::is_blank(asked.context)) throw Error({flags.context}, {}, "the context is empty");
  try {
    detail::require(!detail::Passage::is_blank(asked.question), "--question is empty");
  } catch (const Error& error) {
    throw std::invalid_argument("--question: " + error.cause());
  }
  widen_vocabulary(gnr, flags.glove, items<SquadQuestion>({asked}), common);
  std::vector<Gnr::Answer> answers = gnr.predict(asked.context, asked.question);
  answers.resize(std::min(answers.size(), flags.top));

  std::string lines;
  std::vector<Json> listed;
  listed.reserve(answers.size());
  for (const auto& [text, start, path] : answers) {
    lines += fmt::format("{:.4f}\t{}\n", path.probability, on_one_line(text));
    listed.push_back({{"text", text}, {"start", start}, {"probability", path.probability}});
  }
  if (common.json && request.out.empty()) return Report().add_json("answers", listed);
  return deliver(lines, 1, request);
}

/// A sample and its ten best answers, as PaddlePaddle's program prints them.
std::string paddle_answers(const Batch& batch, std::size_t row, const std::vector<Gnr::Answer>& answers,
                           const WordVectors& vectors) {
  const auto words = [&vectors](std::span<const std::int32_t> ids) {
    const std::vector<std::string>& vocabulary = vectors.vocabulary();
    std::vector<std::string_view> all;
    all.reserve(ids.size());
    for (const std::size_t id : ids)
      all.emplace_back(id < vocabulary.size() ? vocabulary[id] : vectors.spare()[id - vocabulary.size()]);
    return detail::one_line(fmt::to_string(fmt::join(all, " ")));
  };
  const Column& documents = batch["documents"];
  const auto ids = documents.row<std::int32_t>(row);
  const std::int32_t origin = documents.offsets.values<std::int32_t>()[row];
  std::vector<std::int32_t> cuts;
  for (const std::int32_t cut : documents.inner_offsets.values<std::int32_t>()) {
    if (cut >= origin && cut - origin <= std::ssize(ids)) cuts.push_back(cut - origin);
  }
  const auto span = [&](std::int32_t first, std::int32_t last) {
    const auto sentence = std::ranges::upper_bound(cuts, first) - cuts.begin() - 1;
    return fmt::format("[{} {} {}]\t{}\n", sentence, first - cuts[sentence], last - first,
                       words(ids.subspan(first, last - first + 1)));
  };
  const auto label = [&](const char* name) { return batch[name].values<std::int32_t>()[row]; };

  std::string text = fmt::format("query:\t{}\ndocuments:\n", words(batch["question"].row<std::int32_t>(row)));
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i)
    text += fmt::format("{}\t{}\n", i, words(ids.subspan(cuts[i], cuts[i + 1] - cuts[i])));
  const std::int32_t gold = cuts[label("sen_idx")] + label("start_idx");
  text += fmt::format("gold:\t{}top answers:\n", span(gold, gold + label("end_idx")));
  for (const Gnr::Answer& found : std::span(answers).first(std::min<std::size_t>(answers.size(), 10)))
    text += fmt::format("{:.4f}\t{}", found.path.score, span(found.path.first, found.path.last));
  return text + '\n';
}

Report answer_as_paddle(Gnr& gnr, const InferGnr& flags, const Request& request, const Common& common) {
  detail::require(!common.json || !request.out.empty(), "--json with --preset paddle needs --out");
  std::string text;
  std::uint64_t samples = 0;
  for (const Batch& batch :
       asked_batches(gnr, request, flags.glove, Answers::required, common).open(common.open())) {
    const auto answers = gnr.predict(batch);
    for (std::size_t row = 0; row < batch.size(); ++row, ++samples)
      text += paddle_answers(batch.host(), row, answers[row], gnr.vectors());
  }
  if (samples == 0) throw Error({request.input}, {}, "it holds no sample");
  return deliver(text, samples, request);
}

Report answer_all(Gnr& gnr, const InferGnr& flags, const Request& request, const Common& common) {
  std::map<std::string, std::string> predictions;
  for (const Batch& batch :
       asked_batches(gnr, request, flags.glove, Answers::ignored, common).open(common.open())) {
    const Batch host = batch.host();
    const auto answers = gnr.predict(batch);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      const auto bytes = host["id"].row<char>(row);
      const std::string id(bytes.begin(), bytes.end());
      if (!predictions.emplace(id, answers[row].at(0).text).second)
        throw Error({batch.origins()[row].file}, {},
                    detail::question_named(id) + "another question has the same id",
                    "predictions are listed by id");
    }
  }
  const std::uint64_t samples = predictions.size();
  if (samples == 0) throw Error({request.input}, {}, "it holds no sample");
  std::vector<Json::Member> by_id;
  by_id.reserve(samples);
  for (const auto& [id, text] : predictions) by_id.push_back({id, text});
  if (common.json && request.out.empty())
    return Report().add("samples", samples).add_json("predictions", by_id);
  return deliver(Json(by_id).text(0, /*ascii=*/true) + '\n', samples, request);
}

Report run(const InferGnr& flags, Request& request, const Common& common) {
  auto gnr = request.load<Gnr>();
  expect_replaceable(request.out, file_of_answers);
  if (!flags.context.empty()) return answer_one(gnr, flags, request, common);
  return (request.preset.empty() ? answer_all : answer_as_paddle)(gnr, flags, request, common);
}

Report eval_gnr(const std::string& glove, Request& request, const Common& common) {
  auto gnr = request.load<Gnr>();
  const Reader<Batch> batches = asked_batches(gnr, request, glove, Answers::required, common);
  OpenOptions open = common.open();
  if (!open.on_skip)
    open.on_skip = [](const Error& error) {
      log(std::string("warning: skipped, and scored 0: ") + error.what());
    };
  const auto start = std::chrono::steady_clock::now();
  Scores scores = test(gnr.network(), batches, gnr.evaluator(), open);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  for (const char* name : {"exact_match", "f1"})
    scores.metrics.add(name, 0, static_cast<double>(scores.skipped));
  warn_of_quarantine(scores.skipped, common.quarantine);
  return Report().add_scores(scores).add("skipped", scores.skipped).add_rate(scores.samples, time.count());
}

void add_glove(Flags& flags, std::string& glove) {
  flags.path("--glove", glove, "FILE",
             "Names the whole GloVe file that the model was prepared with, to look up the words that the "
             "checkpoint lacks. A file with other dimensions or other vectors is refused.");
}

}  // namespace

Use declare_eval_gnr(Flags& flags) {
  auto& glove = flags.keep<std::string>();
  flags.describe(
      "For `gnr`, the scores are `exact_match` and `f1`, in percent and by SQuAD's official rules, and there "
      "is no `left_out`. Every answer must be in its context, and a question that --on-error skip leaves out "
      "scores 0.");
  add_glove(flags, glove);
  return [&glove](Request& request, const Common& common) { return eval_gnr(glove, request, common); };
}

Use declare_infer_gnr(Flags& flags) {
  auto& own = flags.keep<InferGnr>();
  flags.describe(
      "For `gnr`, the output is SQuAD's file of predictions, a JSON object from each question's id to its "
      "answer. The questions need distinct ids, but no answers.");
  flags.add_example("run/best.tar.gz --context mill.txt --question 'When did it burn?'");
  flags.describe_result(
      "With --context, it has `answers`, each with its exact `text`, its `start` in code points and its "
      "`probability`.");
  Flag& context =
      flags.path("--context", own.context, "FILE",
                 "Names a text of up to 64 KiB to answer one question about. Each answer is printed as its "
                 "probability, a tab and its text. A probability is the answer's share of the search's beam, "
                 "so it does not say whether the text holds an answer at all.");
  flags.text("--question", own.question, "Gives the question to answer.").needs("--context");
  context.excludes("input").needs("--question");
  flags.number("--top", own.top, "Sets the number of answers to print.").needs("--context");
  add_glove(flags, own.glove);
  return [&own](Request& request, const Common& common) { return run(own, request, common); };
}

}  // namespace millstream::command
