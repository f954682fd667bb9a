#include "ctr.hpp"

#include <fmt/format.h>

#include "millstream/command/predictions.hpp"
#include "millstream/tasks/ctr.hpp"

namespace millstream::command {
namespace {

constexpr Output file_of_chances{.description = "a file of click predictions",
                                 .start = R"([01\n]*\d\.\d{3}.*\n)",
                                 .line = R"(0\.\d{1,13}|[01]|\d(\.\d{1,9})?e-\d+)"};

Report eval_ctr(Request& request, const Common& common) {
  auto ctr = request.load<Ctr>();
  return evaluate(ctr.network(), ctr.batches(ctr.labelled(request.input), request.batch_size),
                  ctr.evaluator(), common)
      .report;
}

struct InferCtr {
  std::string meta;
  std::string model_type;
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
  std::vector<float> predictions;
  for (const Batch& batch : ctr.batches(ctr.unlabelled(request.input), request.batch_size).open(open)) {
    for (const float probability : ctr.predict(batch)) {
      output.add_line(fmt::to_string(probability));
      if (output.in_report()) predictions.push_back(probability);
    }
  }
  return output.finish(predictions);
}

Use declare_infer_ctr(Flags& flags) {
  auto& own = flags.keep<InferCtr>();
  flags.list_under(checked_flags);
  flags.path("--meta,--data_meta_path", own.meta, "FILE", "");
  add_model_type(flags, own.model_type);
  return [&own](Request& request, const Common& common) { return run(own, request, common); };
}

}  // namespace

Model ctr_model() {
  return {.name = "ctr",
          .summary = "The click-through model",
          .train = declare_train_ctr,
          .eval = without_flags(eval_ctr),
          .infer = declare_infer_ctr,
          .predictor = predictor_of<Ctr>,
          .raw_data = "an Avazu CSV",
          .readers = {{"ctr", "Click-through samples", declare_read_ctr}},
          .preparers = {{"avazu", "Avazu's CSV, for ctr", declare_prepare_avazu}}};
}  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of functions in an aggregate.

}  // namespace millstream::command
