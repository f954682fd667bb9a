#include <sstream>

#include "ctr.hpp"
#include "millstream/command/log.hpp"
#include "millstream/command/paddle.hpp"
#include "millstream/command/shared_flags.hpp"
#include "millstream/datasets/avazu.hpp"

namespace millstream::command {
namespace {

struct PrepareTable {
  TableOptions options;
  std::string table;
  std::string out;
  std::string preset;
};

Report report_on_sets(const auto& prepared) {
  return Report()
      .add("train_samples", prepared.train_rows)
      .add("test_samples", prepared.test_rows)
      .add("dnn_input_dim", prepared.dimensions.deep)
      .add("lr_input_dim", prepared.dimensions.wide);
}

Report prepare_as_published(const PrepareTable& flags, const Common& common) {
  const TableOptions& given = flags.options;
  AvazuOptions options{.encoder = {given.encoder_rows, true},
                       .train_rows = given.train_rows.value_or(100'000)};
  options.test_rows = given.test_rows.value_or(options.test_rows);
  return report_on_sets(prepare_avazu(flags.table, flags.out, options, common.open()));
}

Report run(const PrepareTable& flags, const Common& common) {
  for (const char* name :
       {CtrDimensions::file_name, TableEncoder::file_name, "train.txt", "test.txt", "infer.txt"})
    refuse_to_overwrite(flags.out, name);
  if (!flags.preset.empty()) return prepare_as_published(flags, common);

  TableOptions options = flags.options;
  options.seed = common.seed;
  const PreparedTable prepared = prepare_table(flags.table, flags.out, options, common.open());
  warn_of_quarantine(prepared.skipped_rows, common.quarantine);
  for (const std::string& warning : prepared.warnings) log("warning: " + warning);
  std::vector<Json> columns;
  Report::Rows rows;
  for (const auto& [name, kind, note] : prepared.columns) {
    columns.push_back({{"name", name}, {"kind", to_string(kind)}, {"note", note}});
    rows.push_back({{"name", name}, {"kind", to_string(kind)}, {"what was found", note}});
  }
  return report_on_sets(prepared)
      .add("skipped", prepared.skipped_rows)
      .add("tested_on", prepared.split)
      .add_json("columns", columns)
      .tabulate("Columns", {"name", "kind", "what was found"}, rows);
}

void add_kind(Flags& flags, const char* name, ColumnKind kind, const char* help, TableOptions& options) {
  const auto set = [&options, kind](const Words& columns) {
    for (const std::string& column : columns) {
      // The flag overrules a preset.
      if (options.only_these_columns)
        std::erase_if(options.columns, [&](const TableColumn& other) { return other.name == column; });
      options.columns.push_back({column, kind});
    }
  };
  flags.parsed_list(name, set, help).with_commas().in_one_word().placeholder("COLUMN,...");
}

void add_column_flags(Flags& flags, TableOptions& options) {
  add_kind(flags, "--number", ColumnKind::number, "Columns to take as numbers", options);
  add_kind(flags, "--category", ColumnKind::category, "Columns to take as categories", options);
  add_kind(flags, "--time", ColumnKind::time, "Columns to take as times; the first orders the rows", options);
  add_kind(flags, "--drop", ColumnKind::left_out, "Columns to leave out", options);
  const auto add_crosses = [&options](const Words& crosses) {
    for (const std::string& cross : crosses) {
      std::istringstream names(cross);
      Words& columns = options.crosses.emplace_back();
      for (std::string name; std::getline(names, name, ',');) columns.push_back(name);
    }
  };
  flags
      .parsed_list("--cross", add_crosses,
                   "Add the combination of these columns as a category; may be repeated")
      .in_one_word()
      .placeholder("COLUMN,...");
  flags
      .number("--min-count", options.min_count, "Training rows that a category needs for an index of its own")
      .shown_default("2 to 10, by the size of the table");
  flags.number("--max-categories", options.max_categories, "A column's categories beyond so many are hashed");
  flags.number("--buckets", options.buckets, "Ranges that a number is cut into", {1, 1000});
  flags.choice_of("--split", options.split,
                  "Which rows to test on; auto is the latest, or without a time random ones",
                  {{"auto", TestSplit::automatic}, {"last", TestSplit::last}, {"random", TestSplit::random}});
  add_seed(flags);
  flags.text("--encoding", options.format.encoding, "Of the file's text; by default UTF-8")
      .placeholder("NAME");
  add_table_format(flags, options.format);
}

PrepareTable& add_table(Flags& flags, TableOptions options, const char* help) {
  auto& own = flags.keep<PrepareTable>({std::move(options)});
  flags.path("table,--data_path", own.table, "FILE", help).required();
  flags
      .output("--out,--output_dir", own.out, outputs::folder,
              "Where the sets, their dimensions and the encoder go")
      .required();
  return own;
}

Action add_preparing(Flags& flags, PrepareTable& own) {
  TableOptions& options = own.options;
  flags
      .number("--test-rows,--test-set-size,--test_set_size", options.test_rows, "Rows to test on",
              {0, INT64_MAX})
      .shown_default("a fifth, up to 100000");
  flags
      .number("--train-rows,--train-size,--train_size", options.train_rows,
              "Rows to train on; no more of the file is read than the two sets need", {1, INT64_MAX})
      .shown_default("all");
  flags.number("--encoder-rows,--num-lines-to-detect,--num_lines_to_detect", options.encoder_rows,
               "The most rows that the encoder learns from");
  add_column_flags(flags, options);
  add_input_flags(flags);
  return [&own](const Common& common) { return run(own, common); };
}

}  // namespace

void add_table_format(Flags& flags, TableFormat& format) {
  flags.choice_of(
      "--decimal", format.decimal, "For a table that leaves open what 1,234 or 1.234 means",
      {{"auto", DecimalMark::detect}, {"point", DecimalMark::point}, {"comma", DecimalMark::comma}});
  flags.choice_of("--date-order", format.date_order, "For a table that leaves open what 01/02/2024 means",
                  {{"auto", DateOrder::detect},
                   {"day-first", DateOrder::day_first},
                   {"month-first", DateOrder::month_first}});
}

Action declare_prepare_table(Flags& flags) {
  PrepareTable& own = add_table(flags, {}, "A CSV or TSV file, plain or gzip, or a Parquet file");
  flags.text("--label", own.options.label, "The column to predict").placeholder("COLUMN").required();
  flags
      .text("--positive", own.options.positive,
            "The label that counts as 1, unless labels are 0 and 1, true and false, or yes and no")
      .placeholder("LABEL");
  flags.texts("--header", own.options.header, "The columns' names, for a file that has no header")
      .with_commas()
      .in_one_word()
      .placeholder("COLUMN,...");
  return add_preparing(flags, own);
}

Action declare_prepare_criteo(Flags& flags) {
  return add_preparing(flags, add_table(flags, criteo_options(), "Criteo's training file, plain or gzip"));
}

Action declare_prepare_avazu(Flags& flags) {
  PrepareTable& own = add_table(flags, avazu_options(), "Avazu's training file, plain or gzip");
  Action action = add_preparing(flags, own);
  add_preset(flags, own.preset);
  // PaddlePaddle's features and sets are fixed.
  for (const char* name :
       {"--number", "--category", "--time", "--drop", "--cross", "--min-count", "--max-categories",
        "--buckets", "--split", "--encoding", "--decimal", "--date-order"})
    flags["--preset"].excludes(name);
  return action;
}

}  // namespace millstream::command
