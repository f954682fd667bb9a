#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "gnr.hpp"
#include "millstream/command/job.hpp"
#include "millstream/command/log.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/tasks/gnr.hpp"
#include "millstream/tasks/model_kind.hpp"
#include "millstream/trainer/diagnostics.hpp"

namespace millstream::command {
namespace {

constexpr const char* paddle_gnr = R"(
  train = "data/featurized"
  out = "models"
  passes = 100
  batch-size = 40
  average = 0.5
  log-period = 1
  save-every = 100
  hidden = 300
  end-layers = 3
  dropout = 0.3
  score-dropout = 0.3
)";

constexpr PaddleWording paddle_gnr_wording{
    .label = "checkpoint_param.latest", .end_label = "pass_{p:05}", .first_batch = 1};

struct TrainGnr {
  Training training{.paddle = {paddle_gnr, paddle_gnr_wording}};
  GnrArchitecture model;
};

std::optional<Checkpoint> reader_to_start_from(const Training& flags) {
  std::optional<Checkpoint> checkpoint = starting_checkpoint(flags);
  if (checkpoint && model_kind(*checkpoint) != "gnr")
    throw Error({checkpoint->file()}, {}, "not a checkpoint of gnr",
                "PaddlePaddle's own files hold another network, and never fit");
  return checkpoint;
}

WordVectors vectors_for(const std::string& samples, const std::optional<Checkpoint>& start) {
  const std::filesystem::path folder = detail::prepared_folder_of(samples);
  if (start && detail::kind_of(folder / WordVectors::embeddings_file) == FileKind::absent)
    return Gnr::load(*start).vectors();
  if (detail::kind_of(folder / WordVectors::vocabulary_file) == FileKind::absent)
    throw Error({samples}, {}, fmt::format("there is no {} beside it", WordVectors::vocabulary_file),
                "run 'prepare squad' again");
  return WordVectors::load(folder);
}

struct SampleSurvey {
  std::uint64_t samples = 0;
  std::int64_t batches = 0;
  std::uint64_t hash = 0;
};

/// Like `survey`. A position knows a folder only by its files' names, so this also hashes what they hold.
SampleSurvey survey_samples(const Reader<Batch>& batches, const std::string& path, const Common& common) {
  OpenOptions open = common.open();
  open.on_skip = [](const Error&) {};
  SampleSurvey found;
  for (const Batch& batch : batches.open(open))
    found = {found.samples + batch.size(), found.batches + 1, digest(batch.host(), found.hash)};
  if (found.samples == 0) throw Error({path}, {}, "it holds no sample");
  return found;
}

/// The preset needs no flag to find it.
std::string test_input_for(const std::string& samples, const Training& flags) {
  if (!flags.test.empty()) return gnr_input(flags.test, "dev");
  const std::filesystem::path beside = detail::prepared_folder_of(samples) / "dev";
  const bool found = flags.as_paddle() && detail::kind_of(beside) == FileKind::folder &&
                     !detail::list_folder(beside).names.empty();
  return found ? beside.native() : "";
}

Report run(const TrainGnr& flags, const Common& common) {
  const Training& training = flags.training;
  expect_data_and_folder(training);
  const std::string samples = sample_folder(training.train);
  std::optional<Checkpoint> start = reader_to_start_from(training);
  Gnr gnr(vectors_for(samples, start), flags.model, common.network());

  Job job = job_for(gnr, gnr.training_batches(gnr.labelled(samples, training.shuffle), training.batch_size));
  const SampleSurvey found = survey_samples(job.train, samples, common);
  job.samples = found.samples;
  job.batches = found.batches;
  job.score = "f1";
  job.depends_on["the sample folder"] = std::to_string(found.hash);
  if (const std::string test = test_input_for(samples, training); !test.empty()) {
    const Reader<Batch>& batches = job.test.emplace(gnr.batches(gnr.labelled(test), training.batch_size));
    job.depends_on["the test set"] = std::to_string(survey_samples(batches, test, common).hash);
  }
  job.depends_on["the embedding"] = std::to_string(digest(Batch({{gnr.vectors().table(), gnr_vectors}}, {})));
  job.archive = std::filesystem::path(training.out) / "";
  // The ids are those of the data's vocabulary, so the checkpoint's vectors would mean other words.
  if (start)
    start->set(gnr.network(), *std::ranges::find(gnr.network().parameters(), gnr_vectors, &Parameter::name));
  job.start = std::move(start);
  job.misfit_hint = "the network's sizes and the vectors' dimensions must be those of the checkpoint";
  if (training.as_paddle() && training.stats_period == 0)
    job.announce = [&gnr](const Trainer&) { log_lines(initialization_report(gnr.network())); };
  return train(job, training, common);
}

}  // namespace

Action declare_train_gnr(Flags& flags) {
  auto& own = flags.keep<TrainGnr>();
  flags.describe(
      "Run `prepare squad` first. The default sizes are those of the model's authors. The best checkpoint is "
      "the one with the highest `f1`, which the cost follows only loosely.");
  flags.add_example("--train data/train --test data/dev --out run");
  flags.path(train_flag, own.training.train, "DIR",
             "Names a folder of samples that `prepare squad` has written.");
  add_training(flags, own.training);
  flags["--init"].more_help(
      "The word vectors stay those of the data, so a model can go on learning from other questions.");
  flags.list_under("The network");
  flags.number("--hidden", own.model.hidden, "Sets the number of units in each direction of each LSTM.",
               {1, 4096});
  flags.number("--layers", own.model.layers,
               "Sets the number of bidirectional LSTMs over the question, and over the document.", {1, 16});
  flags.number("--end-layers", own.model.end_layers,
               "Sets the number of bidirectional LSTMs that find an answer's last word.", {1, 16});
  flags.number(
      "--beam", own.model.beam,
      "Sets the number of paths that each step of the search keeps. A wider beam drops fewer right paths.",
      {1, 4096});
  flags.real("--dropout", own.model.dropout, "Sets the share of each layer's inputs that training drops.");
  flags.real("--score-dropout", own.model.score_dropout,
             "Sets the share of the scored states that training drops.");
  flags.toggle("--capitals", own.model.capitals,
               "Adds a feature that marks the words which start with a capital. It is for vectors that are "
               "all in lower case, such as GloVe 6B.");
  return [&own](const Common& common) { return run(own, common); };
}

}  // namespace millstream::command
