#include "flags/commands.hpp"

namespace millstream::command {

Report run(const PrepareAvazu& flags, const Common& common) {
  AvazuOptions options = flags.options;
  options.encoder.as_published = !flags.preset.empty();
  if (!flags.preset.empty() && !options.train_rows) options.train_rows = 100'000;
  for (const char* name :
       {CtrDimensions::file_name, AvazuEncoder::file_name, "train.txt", "test.txt", "infer.txt"})
    refuse_to_overwrite(flags.out, name);
  const PreparedAvazu prepared = prepare_avazu(flags.csv, flags.out, options, common.open());
  return Report()
      .add("train_samples", static_cast<std::uint64_t>(prepared.train_rows))
      .add("test_samples", static_cast<std::uint64_t>(prepared.test_rows))
      .add("dnn_input_dim", static_cast<std::uint64_t>(prepared.dimensions.deep))
      .add("lr_input_dim", static_cast<std::uint64_t>(prepared.dimensions.wide));
}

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

}  // namespace millstream::command
