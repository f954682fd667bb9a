#include <fmt/core.h>

#include <filesystem>

#include "commands.hpp"
#include "lists.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/npy.hpp"

namespace millstream::command {
namespace {

void save_columns(const Batch& batch, const std::filesystem::path& folder, std::uint64_t number) {
  for (const Column& column : batch.columns()) {
    const std::string stem = fmt::format("{:05}.{}", number, column.name);
    save_npy(folder / (stem + ".npy"), column);
    if (column.layout != Layout::dense) save_npy(folder / (stem + ".offsets.npy"), column.offsets);
  }
}

}  // namespace

Report run(const Read& flags, const Common& common) {
  if (!flags.npy.empty()) refuse_to_overwrite(flags.npy, "sources.txt");
  const SurveyedList list(flags.list);
  const auto dictionary =
      flags.dict.empty() ? LabelDictionary(list.symbols) : LabelDictionary::load(flags.dict);
  list.warn_of_unknown_symbols(dictionary);
  OcrBatchOptions options = flags.batches;
  if (flags.device != "cpu") options.device = flags.device == "cuda" ? Device::cuda() : Device::best();
  const Reader<Batch> reader = ocr_batches(list.words, dictionary, options);

  std::uint64_t samples = 0;
  std::uint64_t batches = 0;
  std::uint64_t hash = 0;
  std::string sources;
  Profile profile;
  OpenOptions open = common.open();
  for (open.pass = flags.pass; open.pass < flags.pass + flags.passes; ++open.pass) {
    auto run = reader.open(open);
    for (const Batch& batch : run) {
      if (!flags.npy.empty()) {
        save_columns(batch.host(), flags.npy, batches);
        for (const Origin origin : batch.origins()) sources += to_string(origin) + '\n';
      }
      hash = digest(batch, hash);
      samples += batch.size();
      ++batches;
    }
    profile += run.profile();
  }
  if (!flags.npy.empty()) detail::replace_file(std::filesystem::path(flags.npy) / "sources.txt", sources);
  return Report()
      .add_rate(samples, profile.seconds)
      .add("batches", batches)
      .add("device", to_string(options.device))
      .add_digest("digest", hash);
}

}  // namespace millstream::command
