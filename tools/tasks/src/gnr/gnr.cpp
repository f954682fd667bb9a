#include "millstream/tasks/gnr.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/files.hpp"

namespace millstream {
namespace {

constexpr const char* vocabulary_member = "millstream.vocab.txt";
constexpr const char* spare_member = "millstream.spare_vocab.txt";

/// PaddlePaddle's samples hold no text, so it is made of their words.
void spell_out(GnrSample& sample, const std::vector<std::string>& vocabulary) {
  const auto here = [&sample] { return static_cast<std::int32_t>(sample.text.size()); };
  auto id = sample.context.begin();
  std::size_t answer_sentence = 0;
  for (std::int32_t sentence = 0; sentence < std::ssize(sample.sentence_lengths); ++sentence, ++id) {
    if (sentence == sample.sentence) answer_sentence = id - sample.context.begin();
    for (std::int32_t i = 1; i < sample.sentence_lengths[sentence]; ++i) {
      if (!sample.text.empty()) sample.text += ' ';
      sample.spans.push_back(here());
      sample.text += vocabulary[*id++];
      sample.spans.push_back(here());
    }
    sample.spans.insert(sample.spans.end(), 2, here());
  }
  const std::int32_t begin = sample.spans[2 * (answer_sentence + sample.start)];
  sample.answers = {sample.text.substr(begin, sample.spans[2 * (answer_sentence + sample.end) + 1] - begin)};
}

GnrSample fitted(GnrSample sample, const std::vector<std::string>& vocabulary) {
  const std::int32_t highest = std::max(std::ranges::max(sample.question), std::ranges::max(sample.context));
  if (highest >= std::ssize(vocabulary)) {
    throw Error(fmt::format("{}the word id {} is out of range: the vocabulary has {} words",
                            detail::question_named(sample.id), highest, vocabulary.size()));
  }
  if (sample.spans.empty()) spell_out(sample, vocabulary);
  return sample;
}

Gnr::Answer cut_answer(const Batch& batch, std::size_t row, const GnrPath& path) {
  const auto text = batch["text"].row<char>(row);
  const auto spans = batch["spans"].row<std::int32_t>(row);
  const auto begin = text.begin() + spans[2 * static_cast<std::size_t>(path.first)];
  const auto end = text.begin() + spans[2 * static_cast<std::size_t>(path.last) + 1];
  const auto points =
      std::count_if(text.begin(), begin, [](unsigned char byte) { return (byte & 0xC0U) != 0x80; });
  return {{begin, end}, static_cast<std::size_t>(points), path};
}

std::vector<std::string> right_answers(const Batch& batch, std::size_t row) {
  const Column& column = batch["answers"];
  const auto rows = column.offsets.values<std::int32_t>();
  const auto cuts = column.inner_offsets.values<std::int32_t>();
  const auto bytes = column.values<char>().begin();
  std::vector<std::string> answers;
  for (auto cut = std::ranges::lower_bound(cuts, rows[row]); *cut < rows[row + 1]; ++cut)
    answers.emplace_back(bytes + cut[0], bytes + cut[1]);
  return answers;
}

}  // namespace

Gnr::Gnr(WordVectors vectors, const GnrArchitecture& architecture, const NetworkOptions& options)
    : Task(options), vectors_(std::move(vectors)), architecture_(architecture), options_(options) {
  output_ = build_gnr_network(network_, vectors_.table(), architecture_);
}

void Gnr::describe(Checkpoint& checkpoint) const {
  store_settings(checkpoint, {{"model", "gnr"},
                              {"network",
                               {{"hidden", architecture_.hidden},
                                {"layers", architecture_.layers},
                                {"end_layers", architecture_.end_layers},
                                {"beam", architecture_.beam},
                                {"dropout", architecture_.dropout},
                                {"score_dropout", architecture_.score_dropout},
                                {"capitals", architecture_.capitals}}}});
  checkpoint.set(vocabulary_member, detail::word_lines(vectors_.vocabulary()));
  checkpoint.set(spare_member, detail::word_lines(vectors_.spare()));
}

Gnr Gnr::rebuild(const Checkpoint& checkpoint, const NetworkOptions& options) {
  const Json network = stored_settings(checkpoint, "gnr")["network"];
  const GnrArchitecture architecture{network["hidden"].as<int>(),     network["layers"].as<int>(),
                                     network["end_layers"].as<int>(), network["beam"].as<int>(),
                                     network["dropout"].as<double>(), network["score_dropout"].as<double>(),
                                     network["capitals"].as<bool>()};
  const std::vector<Parameter> parameters = checkpoint.parameters();
  const auto table = std::ranges::find(parameters, gnr_vectors, &Parameter::name);
  detail::require(table != parameters.end(), "the checkpoint has no word vectors");
  return Gnr({detail::parse_word_lines(checkpoint[vocabulary_member]),
              detail::parse_word_lines(checkpoint[spare_member]), checkpoint.values(*table)},
             architecture, options);
}

Gnr Gnr::with_vectors(WordVectors vectors) const {
  detail::require(vectors.table().shape()[1] == vectors_.table().shape()[1],
                  "gnr: the vectors have other dimensions than the model's");
  Gnr other(std::move(vectors), architecture_, options_);
  for (const Parameter& parameter : network_.parameters()) {
    if (parameter.trainable)
      other.network_.scope()[parameter.name].assign(network_.scope()[parameter.name].read());
  }
  return other;
}

Reader<GnrSample> Gnr::labelled(const std::string& path, std::size_t shuffle) const {
  if (detail::kind_of(path) != FileKind::folder)
    return samples(squad_questions(path) | millstream::shuffle(shuffle));
  const std::filesystem::path theirs = detail::prepared_folder_of(path) / WordVectors::vocabulary_file;
  if (detail::kind_of(theirs) == FileKind::absent)
    throw Error(
        {path}, {},
        fmt::format("there is no {} beside it, to say what its ids mean", WordVectors::vocabulary_file),
        "give the SQuAD file instead");
  if (detail::load_word_lines(theirs) != vectors_.vocabulary())
    throw Error({path}, {}, "it was prepared with another vocabulary than the model's",
                "give the SQuAD file instead");
  return gnr_samples(path, shuffle) | map("fit_vocabulary", [vectors = vectors_](GnrSample sample) {
           return fitted(std::move(sample), vectors.vocabulary());
         });
}

Reader<GnrSample> Gnr::samples(const Reader<SquadQuestion>& questions) const {
  return questions | map("featurize", [vectors = vectors_](const SquadQuestion& question) {
           return detail::featurize(question, vectors);
         });
}

Reader<Batch> Gnr::batches(const Reader<GnrSample>& samples, std::size_t batch_size) const {
  return samples | batch(batch_size) | prefetch(network_.scope().device());
}

Reader<Batch> Gnr::training_batches(const Reader<GnrSample>& samples, std::size_t batch_size) const {
  return samples | gnr_buckets(batch_size) | prefetch(network_.scope().device());
}

std::vector<Gnr::Answer> Gnr::predict(std::string context, std::string question) {
  auto run =
      batches(items<GnrSample>({detail::featurize({std::move(context), std::move(question)}, vectors_)}), 1)
          .open({.threads = 1});
  return predict(*run.begin()).front();
}

std::vector<std::vector<Gnr::Answer>> Gnr::predict(const Batch& batch) {
  network_.predict(batch, output_);
  const Batch host = batch.host();
  std::vector<std::vector<Answer>> answers(batch.size());
  const auto paths = gnr_paths(network_);
  for (std::size_t row = 0; row < answers.size(); ++row) {
    for (const GnrPath& path : paths[row]) answers[row].push_back(cut_answer(host, row, path));
  }
  return answers;
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): every model has this member.
Evaluator Gnr::evaluator() const {
  return [](const Network& network, const Batch& batch) {
    const auto paths = gnr_paths(network);
    Metrics metrics;
    for (std::size_t row = 0; row < paths.size(); ++row) {
      const SquadScore score =
          squad_score(cut_answer(batch, row, paths[row].at(0)).text, right_answers(batch, row));
      metrics.add("exact_match", 100 * score.exact_match);
      metrics.add("f1", 100 * score.f1);
    }
    return metrics;
  };
}

std::filesystem::path detail::prepared_folder_of(const std::filesystem::path& samples) {
  // Normalising would join the slashes of "name://", so the second is taken as a root.
  const std::string& text = samples.native();
  const std::size_t root = has_scheme(text) ? text.find('/') + 1 : 0;
  const auto parent = (std::filesystem::path(text.substr(root)) / "..").lexically_normal();
  return text.substr(0, root) + (parent.has_filename() ? parent : parent.parent_path()).native();
}

}  // namespace millstream
