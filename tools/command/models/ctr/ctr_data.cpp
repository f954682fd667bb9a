#include "ctr.hpp"
#include "millstream/command/paddle.hpp"
#include "millstream/command/shared_flags.hpp"
#include "millstream/datasets/avazu.hpp"
#include "millstream/datasets/detail/path_beside.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/tasks/model_kind.hpp"

namespace millstream::command {
namespace {

struct PrepareAvazu {
  std::string csv;
  std::string out;
  std::string preset;
  AvazuOptions options;
};

Report run(const PrepareAvazu& flags, const Common& common) {
  AvazuOptions options = flags.options;
  options.encoder.as_published = !flags.preset.empty();
  if (!flags.preset.empty() && !options.train_rows) options.train_rows = 100'000;
  for (const char* name :
       {CtrDimensions::file_name, AvazuEncoder::file_name, "train.txt", "test.txt", "infer.txt"})
    refuse_to_overwrite(flags.out, name);
  const PreparedAvazu prepared = prepare_avazu(flags.csv, flags.out, options, common.open());
  return Report()
      .add("train_samples", prepared.train_rows)
      .add("test_samples", prepared.test_rows)
      .add("dnn_input_dim", prepared.dimensions.deep)
      .add("lr_input_dim", prepared.dimensions.wide);
}

struct ReadCtr {
  std::string lines;
  std::string meta;
};

Report run(const ReadCtr& flags, const Reading& reading, const Common& common) {
  reading.expect_fit(flags.lines);
  const CtrDimensions dimensions = CtrDimensions::load(meta_file_for(flags.lines, flags.meta));
  return read_all(ctr_batches(ctr_lines(flags.lines, dimensions, Clicks::real),
                              {reading.batch_size, reading.shuffle, reading.target()}),
                  reading, common);
}

}  // namespace

std::filesystem::path meta_file_for(const std::string& lines, const std::string& given) {
  if (!given.empty()) return given;
  if (detail::kind_of(lines) != FileKind::pipe && detail::starts_like_a_csv(lines))
    throw Error({lines}, {}, "this is a CSV file", "run 'prepare avazu' on it first");
  std::filesystem::path beside = detail::path_beside(lines, CtrDimensions::file_name);
  if (detail::kind_of(beside) != FileKind::absent) return beside;
  throw Error({lines}, {}, std::string("there is no ") + CtrDimensions::file_name + " beside it",
              "name one with --meta");
}

CtrSettings prepared_settings(const std::string& lines, const std::string& given_meta) {
  const std::string meta = meta_file_for(lines, given_meta);
  CtrSettings settings{CtrDimensions::load(meta)};
  const std::string encoder = detail::path_beside(meta, AvazuEncoder::file_name);
  if (detail::kind_of(encoder) == FileKind::absent) return settings;
  settings.encoder = AvazuEncoder::load(encoder);
  if (settings.encoder->dimensions() != settings.dimensions)
    throw Error({encoder}, {}, "it gives other dimensions than " + meta, "prepare the data again");
  return settings;
}

// Weights are by index, and another encoder gives the indices other meanings.
void expect_same_encoder(const Checkpoint& start, const CtrSettings& settings, const std::string& lines) {
  if (!settings.encoder || model_kind(start) != "ctr") return;
  const auto theirs = Ctr::load(start).settings().encoder;
  if (theirs && theirs->text() != settings.encoder->text())
    throw Error({lines}, {}, "it was prepared with another encoder than that of " + start.file(),
                "give --train the lines that the checkpoint was trained on, or start without --init");
}

Action declare_prepare_avazu(Flags& flags) {
  auto& own = flags.keep<PrepareAvazu>();
  flags.path("csv,--data_path", own.csv, "FILE", "Avazu's training file, plain or gzip").required();
  flags
      .output("--out,--output_dir", own.out, outputs::folder,
              "Where the sets, their dimensions and the encoder go")
      .required();
  flags.number("--test-rows,--test-set-size,--test_set_size", own.options.test_rows,
               "Leading rows to test on", {0, INT64_MAX});
  flags
      .number("--train-rows,--train-size,--train_size", own.options.train_rows,
              "Rows after those to train on", {1, INT64_MAX})
      .shown_default("all");
  flags.number("--encoder-rows,--num-lines-to-detect,--num_lines_to_detect", own.options.encoder.rows,
               "Leading rows to find the categories in");
  add_preset(flags, own.preset);
  add_input_flags(flags);
  return [&own](const Common& common) { return run(own, common); };
}

Action declare_read_ctr(Flags& flags, Reading& reading) {
  auto& own = flags.keep<ReadCtr>();
  flags.path("lines", own.lines, "FILE", "Lines as 'prepare avazu' writes them").required();
  flags.path("--meta", own.meta, "FILE", "The dimensions; by default data.meta.txt beside the lines");
  add_reading(flags, reading, false);
  return [&own, &reading](const Common& common) { return run(own, reading, common); };
}

}  // namespace millstream::command
