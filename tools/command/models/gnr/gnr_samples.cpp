#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "gnr.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/tasks/model_kind.hpp"
#include "millstream/trainer/diagnostics.hpp"
#include "training/job.hpp"
#include "training/training.hpp"
#include "verbs/reading.hpp"

// The commands that take a folder of samples.
namespace millstream::command {
namespace {

std::string sample_folder(const std::string& path) {
  if (std::filesystem::is_regular_file(path))
    throw Error({path}, {}, "this is a file, and not a folder of samples", "run 'prepare squad' on it first");
  if (!std::filesystem::is_directory(path))
    throw Error({path}, {}, "there is no such folder", "'prepare squad' makes one");
  return gnr_input(path, "train");
}

std::optional<Checkpoint> reader_to_start_from(const Training& flags) {
  std::optional<Checkpoint> checkpoint = starting_checkpoint(flags);
  if (checkpoint && model_kind(*checkpoint) != "gnr")
    throw Error({checkpoint->file()}, {}, "not a checkpoint of gnr",
                "PaddlePaddle's own files hold another network, and never fit");
  return checkpoint;
}

WordVectors vectors_for(const std::string& samples, const std::optional<Checkpoint>& start) {
  const std::filesystem::path folder = detail::prepared_folder_of(samples);
  if (start && !std::filesystem::exists(folder / WordVectors::embeddings_file))
    return Gnr::load(*start).vectors();
  if (!std::filesystem::exists(folder / WordVectors::vocabulary_file))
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
  const bool found =
      !flags.preset.empty() && std::filesystem::is_directory(beside) && !std::filesystem::is_empty(beside);
  return found ? beside.native() : "";
}

}  // namespace

std::string gnr_input(const std::string& path, const char* set) {
  const std::filesystem::path folder = path;
  if (!std::filesystem::is_directory(folder / "train")) return path;
  if (!std::filesystem::is_directory(folder / set))
    throw Error({path}, {}, fmt::format("it has no folder '{}'", set));
  return folder / set;
}

Report run(const ReadGnr& flags, const Common& common) {
  const Reading& reading = flags.reading;
  return read_all(gnr_samples(sample_folder(flags.samples), reading.shuffle) |
                      gnr_buckets(reading.batch_size) | prefetch(reading.target()),
                  reading, common);
}

Report run(const TrainGnr& flags, const Common& common) {
  const Training& training = flags.training;
  expect_data_and_folder(training);
  const std::string samples = sample_folder(training.train);
  std::optional<Checkpoint> start = reader_to_start_from(training);
  Gnr gnr(vectors_for(samples, start), flags.model, common.network());

  Job job{"gnr", gnr.network(), gnr.evaluator(), [&gnr](Checkpoint& checkpoint) { gnr.describe(checkpoint); },
          gnr.training_batches(gnr.labelled(samples, training.shuffle), training.batch_size)};
  const SampleSurvey found = survey_samples(job.train, samples, common);
  job.samples = found.samples;
  job.batches = found.batches;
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
  if (!training.preset.empty() && training.stats_period == 0)
    job.announce = [&gnr](const Trainer&) { log_lines(initialization_report(gnr.network())); };
  return train(job, training, common);
}

}  // namespace millstream::command
