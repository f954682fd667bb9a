#include "ctr.hpp"
#include "millstream/datasets/detail/path_beside.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/detail/line_reader.hpp"
#include "millstream/tasks/model_kind.hpp"

namespace millstream::command {
namespace {

struct ReadCtr {
  std::string lines;
  std::string meta;
};

void expect_rows(const std::string& path) {
  if (detail::kind_of(path) == FileKind::pipe) return;
  detail::LineReader lines(path);
  while (const auto line = lines.next()) {
    if (line->find_first_not_of(" \t") != std::string_view::npos) return;
  }
  throw Error({path}, {}, "the file has no rows");
}

Report run(const ReadCtr& flags, const Reading& reading, const Common& common) {
  reading.expect_fit(flags.lines);
  expect_rows(flags.lines);
  const CtrDimensions dimensions = CtrDimensions::load(meta_file_for(flags.lines, flags.meta));
  return read_all(ctr_batches(ctr_lines(flags.lines, dimensions, Clicks::real),
                              {reading.batch_size, reading.shuffle, reading.target()}),
                  reading, common);
}

}  // namespace

std::filesystem::path meta_file_for(const std::string& lines, const std::string& given) {
  if (!given.empty()) return given;
  if (detail::kind_of(lines) != FileKind::pipe && detail::starts_like_a_table(lines))
    throw Error({lines}, {}, "this is a table", "run 'prepare table' on it first");
  std::filesystem::path beside = detail::path_beside(lines, CtrDimensions::file_name);
  if (detail::kind_of(beside) != FileKind::absent) return beside;
  throw Error({lines}, {}, std::string("there is no ") + CtrDimensions::file_name + " beside it",
              "name one with --meta");
}

CtrSettings prepared_settings(const std::string& lines, const std::string& given_meta) {
  const std::string meta = meta_file_for(lines, given_meta);
  CtrSettings settings{CtrDimensions::load(meta)};
  const std::string encoder = detail::path_beside(meta, TableEncoder::file_name);
  if (detail::kind_of(encoder) == FileKind::absent) return settings;
  settings.encoder = TableEncoder::load(encoder);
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

void add_meta(Flags& flags, const char* names, std::string& meta) {
  flags.path(names, meta, "FILE", "Names the file that gives the widths of the model's two inputs.")
      .default_help("The default is `data.meta.txt` beside the lines.");
}

Action declare_read_ctr(Flags& flags, Reading& reading) {
  auto& own = flags.keep<ReadCtr>();
  flags.describe(
      "A batch has the column `click`, and the sparse columns `dnn_input` and `lr_input`, which are in CSR "
      "form with offsets and indices.");
  flags.add_example("prepared/train.txt");
  flags
      .path("lines", own.lines, "FILE",
            "Names a file of prepared lines, such as the `train.txt` that `prepare table` writes.")
      .required();
  add_meta(flags, "--meta", own.meta);
  add_reading(flags, reading, false);
  return [&own, &reading](const Common& common) { return run(own, reading, common); };
}

}  // namespace millstream::command
