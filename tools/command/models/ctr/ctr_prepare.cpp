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
  flags.list_under("Columns");
  add_kind(flags, "--number", ColumnKind::number,
           "Takes these columns as numbers, whatever they seem to hold.", options);
  add_kind(flags, "--category", ColumnKind::category,
           "Takes these columns as categories, whatever they seem to hold.", options);
  add_kind(flags, "--time", ColumnKind::time,
           "Takes these columns as times. The first of them orders the rows, and may be a plain number such "
           "as a count of days.",
           options);
  add_kind(flags, "--drop", ColumnKind::left_out,
           "Leaves these columns out. Drop any column that is only known after the label is.", options);
  const auto add_crosses = [&options](const Words& crosses) {
    for (const std::string& cross : crosses) {
      std::istringstream names(cross);
      Words& columns = options.crosses.emplace_back();
      for (std::string name; std::getline(names, name, ',');) columns.push_back(name);
    }
  };
  flags
      .parsed_list("--cross", add_crosses,
                   "Adds the combination of two or more columns as a category of the wide input. A number "
                   "takes part with its range. The flag may be repeated.")
      .in_one_word()
      .placeholder("COLUMN,...");
  flags
      .number("--min-count", options.min_count,
              "Sets the number of training rows that a category needs for an index of its own. Rarer "
              "categories share one index with those that training never met.")
      .default_help(
          "The default is one for every 10,000 training rows, but from 2 to 10. Under 200 rows, it is 1.");
  flags.number(
      "--max-categories", options.max_categories,
      "Limits the number of one column's categories that get an index of their own. The rest are hashed.");
  flags.number("--buckets", options.buckets,
               "Sets the number of ranges that a column of numbers is cut into. The ranges hold equally many "
               "training rows.",
               {1, 1000});
  flags.list_under("");
  flags.choice_of("--split", options.split,
                  "Chooses the test rows. With auto, they are the latest if the table has a time, and are "
                  "otherwise drawn at random. With last, they are the end of the file.",
                  {{"auto", TestSplit::automatic}, {"last", TestSplit::last}, {"random", TestSplit::random}});
  add_seed(flags);
  flags.list_under("How the table is written");
  add_encoding(flags, options.format.encoding, "the table");
  add_table_format(flags, options.format);
}

PrepareTable& add_table(Flags& flags, TableOptions options, const char* help) {
  auto& own = flags.keep<PrepareTable>({std::move(options)});
  flags.describe(
      "The command divides the rows into a training set and a test set. From the training rows alone it "
      "learns an encoder, which turns a row into the model's indices. It writes both sets as lines of "
      "indices, and prints how it understood each column. Read that list before you train.");
  flags.describe_result(
      "With --json, the result has `train_samples`, `test_samples`, the widths `dnn_input_dim` and "
      "`lr_input_dim`, `skipped`, `tested_on`, and `columns` with each column's `name`, `kind` and `note`.");
  flags.path("table,--data_path", own.table, "FILE", help).required();
  flags
      .output("--out,--output_dir", own.out, outputs::folder,
              "Names the folder for `train.txt`, `test.txt`, `infer.txt`, their dimensions in "
              "`data.meta.txt`, and the encoder in `data.encoders.txt`.")
      .required();
  return own;
}

Action add_preparing(Flags& flags, PrepareTable& own) {
  TableOptions& options = own.options;
  flags
      .number("--test-rows,--test-set-size,--test_set_size", options.test_rows,
              "Sets the number of rows in the test set.", {0, INT64_MAX})
      .default_help("The default is a fifth of the rows, and at most 100,000.");
  flags
      .number("--train-rows,--train-size,--train_size", options.train_rows,
              "Sets the number of rows in the training set. Only as many rows are read, from the start of "
              "the file, as the two sets need.",
              {1, INT64_MAX})
      .default_help("The default is all the other rows.");
  flags
      .number("--encoder-rows,--num-lines-to-detect,--num_lines_to_detect", options.encoder_rows,
              "Limits the number of rows that the encoder learns from. A longer table is sampled evenly, and "
              "the sample has at least half this many rows, but at most 16 million cells. A limit under "
              "1,000 counts as 1,000.")
      .under("Columns");
  add_column_flags(flags, options);
  add_input_flags(flags);
  return [&own](const Common& common) { return run(own, common); };
}

}  // namespace

void add_table_format(Flags& flags, TableFormat& format) {
  flags.choice_of(
      "--decimal", format.decimal,
      "Gives the table's decimal mark, where its numbers leave open what 1,234 or 1.234 means.",
      {{"auto", DecimalMark::detect}, {"point", DecimalMark::point}, {"comma", DecimalMark::comma}});
  flags.choice_of(
      "--date-order", format.date_order,
      "Gives the order of the day and the month, where the table's dates leave open what 01/02/2024 means.",
      {{"auto", DateOrder::detect},
       {"day-first", DateOrder::day_first},
       {"month-first", DateOrder::month_first}});
}

Action declare_prepare_table(Flags& flags) {
  PrepareTable& own =
      add_table(flags, {}, "Names a CSV or TSV file, which may be gzipped, or a Parquet file.");
  flags.add_example("orders.csv --label returned --out prepared");
  flags
      .text("--label", own.options.label,
            "Names the column to predict. Unless --positive is given, its values must be 0 and 1, true and "
            "false, yes and no, or the first letters of those words.")
      .placeholder("COLUMN")
      .required();
  flags
      .text("--positive", own.options.positive,
            "Names the value of the label that counts as 1. Every other value then counts as 0.")
      .placeholder("LABEL");
  flags.texts("--header", own.options.header, "Gives the columns' names, for a file that has no header.")
      .with_commas()
      .in_one_word()
      .placeholder("COLUMN,...");
  return add_preparing(flags, own);
}

Action declare_prepare_criteo(Flags& flags) {
  flags.describe(
      "This is `prepare table` with the columns filled in: the label `label`, the numbers `I1` to `I13`, and "
      "the categories `C1` to `C26`. Other columns are left out.");
  flags.add_example("train.txt --out prepared");
  return add_preparing(flags,
                       add_table(flags, criteo_options(),
                                 "Names Criteo's training file, which may be gzipped and needs no header."));
}

Action declare_prepare_avazu(Flags& flags) {
  flags.describe(
      "This is `prepare table` with the columns filled in: the label `click`, the time `hour`, and 21 "
      "categories. The column `id` and any others are left out.");
  flags.add_example("train.csv --out prepared");
  PrepareTable& own = add_table(flags, avazu_options(), "Names Avazu's training file, which may be gzipped.");
  Action action = add_preparing(flags, own);
  add_preset(flags, own.preset)
      .help(
          "Writes the fixed features of PaddlePaddle's program. By default, the first 10,000 rows are then "
          "the test set, and the next 100,000 the training set.");
  // PaddlePaddle's features and sets are fixed.
  for (const char* name :
       {"--number", "--category", "--time", "--drop", "--cross", "--min-count", "--max-categories",
        "--buckets", "--split", "--encoding", "--decimal", "--date-order"})
    flags["--preset"].excludes(name);
  return action;
}

}  // namespace millstream::command
