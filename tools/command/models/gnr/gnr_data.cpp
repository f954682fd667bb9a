#include <fmt/format.h>

#include <filesystem>

#include "gnr.hpp"
#include "millstream/command/shared_flags.hpp"
#include "millstream/datasets/gnr.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/files.hpp"

namespace millstream::command {
namespace {

struct PrepareSquad {
  SquadFiles files;
  SquadOptions options;
  std::string folder;  ///< Holds train.json and dev.json.
  std::string out;
};

Report run(const PrepareSquad& flags, const Common& common) {
  SquadFiles files = flags.files;
  if (!flags.folder.empty()) {
    files.train = std::filesystem::path(flags.folder) / "train.json";
    files.dev = std::filesystem::path(flags.folder) / "dev.json";
  }
  detail::require(!files.train.empty(), "--train is required");
  const PreparedSquad prepared = prepare_squad(files, flags.out, flags.options, common.open());
  return Report()
      .add("train_samples", prepared.train_samples)
      .add("dev_samples", prepared.dev_samples)
      .add("repaired_answers", prepared.repaired_answers)
      .add("words", prepared.words)
      .add("words_without_vector", prepared.words_without_vector)
      .add("dimensions", prepared.dimensions);
}

}  // namespace

std::string gnr_input(const std::string& path, const char* set) {
  const std::filesystem::path folder = path;
  if (detail::kind_of(folder / "train") != FileKind::folder) return path;
  if (detail::kind_of(folder / set) != FileKind::folder)
    throw Error({path}, {}, fmt::format("it has no folder '{}'", set));
  return folder / set;
}

std::string sample_folder(const std::string& path) {
  const FileKind kind = storage_for(path).stat(path, {}).kind;
  if (kind == FileKind::file)
    throw Error({path}, {}, "this is a file, and not a folder of samples", "run 'prepare squad' on it first");
  if (kind != FileKind::folder)
    throw Error({path}, {}, "there is no such folder", "'prepare squad' makes one");
  return gnr_input(path, "train");
}

Action declare_prepare_squad(Flags& flags) {
  auto& own = flags.keep<PrepareSquad>();
  flags.describe(
      "It takes the nested layout of SQuAD v1.1, or the flat one that Hugging Face exports, as JSON Lines, "
      "an array or a list under `data`. Any input may be gzipped. It reads all its input before it writes, "
      "and may be run again on a folder in which it has left its mark, `prepared.txt`.");
  flags.describe(
      "An answer that is not at its `answer_start` is taken from its nearest match in the context. A "
      "question is a bad sample if it or its context is empty, or if its answer is missing or not in the "
      "context. SQuAD 2.0 has so many of those that it needs --on-error skip and --max-skipped 0.6.");
  flags.add_example("--train train.json --dev dev.json --glove glove.txt --out data");
  flags.describe_result(
      "With --json, the result has `train_samples`, `dev_samples`, `repaired_answers`, `words`, "
      "`words_without_vector` and `dimensions`.");
  flags.path("--train", own.files.train, "FILE", "Names the JSON file of questions to train on.").in_usage();
  flags.path("--dev", own.files.dev, "FILE", "Names the JSON file of questions to test on.");
  flags.path("--datadir", own.folder, "DIR", "Names a folder that holds `train.json` and `dev.json`.")
      .excludes("--train")
      .excludes("--dev");
  flags
      .path("--glove,--glove-path", own.files.glove, "FILE",
            "Names a text file of word vectors, such as `glove.840B.300d.txt`. The text files of word2vec "
            "and fastText work too.")
      .required();
  flags
      .output("--out,--outdir", own.out, outputs::folder,
              "Names the folder for the samples, which go into `train` and `dev`, and for the vocabulary and "
              "its vectors.")
      .required();
  flags.number("--spare-words", own.options.spare_words,
               "Keeps the first N words of the file of vectors as well, so that a checkpoint has vectors for "
               "the words of new texts.",
               {0});
  add_input_flags(flags);
  return [&own](const Common& common) { return run(own, common); };
}

Action declare_read_gnr(Flags& flags, Reading& reading) {
  auto& samples = flags.keep<std::string>();
  flags.describe(
      "Contexts of up to 100, 130, 170 and 240 ids, and longer ones, are batched apart, so a pass ends with "
      "up to five short batches.");
  flags.add_example("data/train");
  flags.path("samples", samples, "DIR", "Names a folder of samples that `prepare squad` has written.")
      .required();
  add_reading(flags, reading, false);
  return [&samples, &reading](const Common& common) {
    return read_all(gnr_samples(sample_folder(samples), reading.shuffle) | gnr_buckets(reading.batch_size) |
                        prefetch(reading.target()),
                    reading, common);
  };
}

}  // namespace millstream::command
