#include "ctr.hpp"

#include <fmt/format.h>

#include "millstream/command/log.hpp"
#include "millstream/command/predictions.hpp"
#include "millstream/tasks/ctr.hpp"

namespace millstream::command {
namespace {

constexpr Output file_of_chances{.description = "a file of click predictions",
                                 .start = R"([01\n]*\d\.\d{3}.*\n)",
                                 .line = R"(0\.\d{1,13}|[01]|\d(\.\d{1,9})?e-\d+)"};

TableReading reading_for(TableFormat format, const Common& common) {
  format.encoding = common.list.encoding;
  return {std::move(format), std::make_shared<UnseenValues>()};
}

/// Adds each column's share of unseen values to the JSON, and returns those that have any as a table for
/// people.
std::string report_unseen(const UnseenValues& unseen, Report& report) {
  std::vector<Json::Member> shares;
  Report::Rows rows;
  for (const auto& [name, share, expected] : unseen.columns()) {
    shares.push_back({name, share});
    const auto percent = [](double part) { return fmt::format("{:.3g}%", 100 * part); };
    if (share > 0)
      rows.push_back({{"column", name}, {"share of rows", percent(share)}, {"expected", percent(expected)}});
    if (share > expected + 0.5) {
      log(
          fmt::format("warning: column '{}': {} of the rows have values that training did not meet, where {} "
                      "was expected",
                      name, percent(share), percent(expected)));
    }
  }
  if (!shares.empty()) report.add_json("unseen", shares);
  return Report().tabulate("Unseen values", {"column", "share of rows", "expected"}, rows).text();
}

Use declare_eval_ctr(Flags& flags) {
  auto& format = flags.keep<TableFormat>();
  flags.describe(
      "For `ctr`, a raw table's columns are found by name, in any order. The key `unseen` then gives each "
      "column's share of values that training did not meet.");
  add_table_format(flags, format);
  return [&format](Request& request, const Common& common) {
    auto ctr = request.load<Ctr>();
    const TableReading reading = reading_for(format, common);
    Report report =
        evaluate(ctr.network(), ctr.batches(ctr.labelled(request.input, reading), request.batch_size),
                 ctr.evaluator(), common)
            .report;
    return report.add_text(report_unseen(*reading.unseen, report));
  };
}

struct InferCtr {
  std::string meta;
  std::string model_type;
  TableFormat format;
};

Report run(const InferCtr& flags, Request& request, const Common& common) {
  auto ctr = request.load<Ctr>();
  const CtrSettings& settings = ctr.settings();
  request.expect_agreement(flags.meta.empty() || CtrDimensions::load(flags.meta) == settings.dimensions,
                           "--meta");
  // PaddlePaddle's own files do not say which type they are, and predict alike either way.
  request.expect_agreement(flags.model_type.empty() || settings.architecture.as_published ||
                               settings.architecture.regression == (flags.model_type == "regression"),
                           "--model-type");

  Predictions output(request, common, file_of_chances);
  const OpenOptions open = common.open();
  detail::require(open.on_error == OnError::fail,
                  "a skipped row would shift every prediction after it, so none may be skipped");
  const TableReading reading = reading_for(flags.format, common);
  std::vector<float> predictions;
  for (const Batch& batch :
       ctr.batches(ctr.unlabelled(request.input, reading), request.batch_size).open(open)) {
    for (const float probability : ctr.predict(batch)) {
      output.add_line(fmt::to_string(probability));
      if (output.in_report()) predictions.push_back(probability);
    }
  }
  Report report = output.finish(predictions);
  // Standard output may hold the predictions.
  log_lines(report_unseen(*reading.unseen, report));
  return report;
}

Use declare_infer_ctr(Flags& flags) {
  auto& own = flags.keep<InferCtr>();
  flags.describe(
      "For `ctr`, each line has only the probability of one row, so no row may be skipped. A raw table's "
      "columns are found by name, and `unseen` gives each column's share of values that training did not "
      "meet.");
  add_table_format(flags, own.format);
  flags.list_under(checked_flags);
  flags.path("--meta,--data_meta_path", own.meta, "FILE",
             "Names a `data.meta.txt`, whose dimensions must be those of the `ctr` checkpoint.");
  add_model_type(flags, own.model_type,
                 "Names the type that the `ctr` checkpoint must have. PaddlePaddle's 0 and 1 are taken too.");
  return [&own](Request& request, const Common& common) { return run(own, request, common); };
}

}  // namespace

Model ctr_model() {
  return {.name = "ctr",
          .summary = "Trains the click-through model, which predicts a yes or a no from a row of a table.",
          .train = declare_train_ctr,
          .eval = declare_eval_ctr,
          .infer = declare_infer_ctr,
          .predictor = predictor_of<Ctr>,
          .raw_data = "a CSV, TSV or Parquet table",
          .readers = {{"ctr", "Reads prepared click-through samples.", declare_read_ctr}},
          .preparers = {
              {"table", "Prepares any CSV, TSV or Parquet table for `train ctr`.", declare_prepare_table},
              {"criteo", "Prepares Criteo's click logs for `train ctr`.", declare_prepare_criteo},
              {"avazu", "Prepares Avazu's click logs for `train ctr`.", declare_prepare_avazu}}};
}  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of functions in an aggregate.

}  // namespace millstream::command
