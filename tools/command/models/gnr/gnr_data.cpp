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
  flags.path("--train", own.files.train, "FILE", "Questions in SQuAD's layout, plain or gzip");
  flags.path("--dev", own.files.dev, "FILE", "Those to test on");
  flags.path("--datadir", own.folder, "DIR", "In place of those two, a folder with train.json and dev.json")
      .excludes("--train")
      .excludes("--dev");
  flags.path("--glove,--glove-path", own.files.glove, "FILE", "Word vectors as text, plain or gzip")
      .required();
  flags
      .output("--out,--outdir", own.out, outputs::folder,
              "Where the samples, the vocabulary and its vectors go")
      .required();
  flags.number("--spare-words", own.options.spare_words,
               "GloVe's leading words to keep for texts that are yet to come", {0});
  add_input_flags(flags);
  return [&own](const Common& common) { return run(own, common); };
}

Action declare_read_gnr(Flags& flags, Reading& reading) {
  auto& samples = flags.keep<std::string>();
  flags.path("samples", samples, "DIR", "Samples as 'prepare squad' writes them").required();
  add_reading(flags, reading, false);
  return [&samples, &reading](const Common& common) {
    return read_all(gnr_samples(sample_folder(samples), reading.shuffle) | gnr_buckets(reading.batch_size) |
                        prefetch(reading.target()),
                    reading, common);
  };
}

}  // namespace millstream::command
