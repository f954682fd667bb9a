#include <fmt/format.h>

#include "uses.hpp"
#include "verbs.hpp"

namespace millstream::command {
namespace {

struct Export {
  std::string checkpoint;
  std::string out;
};

Report run(const Export& flags, const std::vector<Model>& models) {
  const Checkpoint checkpoint = Checkpoint::load(flags.checkpoint);
  const Model& model = model_of(checkpoint, models);
  if (!model.as_onnx) {
    std::string exportable;
    for (const Model& other : models) exportable += other.as_onnx ? " " + other.name : "";
    throw Error({flags.checkpoint}, {}, fmt::format("the model {} cannot be exported", model.name),
                "these can:" + exportable);
  }
  const std::string bytes = model.as_onnx(checkpoint);
  write_output(flags.out, outputs::onnx, bytes);
  return Report().add("model", model.name).add("file", flags.out).add("bytes", bytes.size());
}

}  // namespace

Action declare_export(Flags& flags, const std::vector<Model>& models) {
  auto& own = flags.keep<Export>();
  flags.describe(
      "It takes a checkpoint of `ocr`, `mlp` or `mlp-graph`, and writes it for operator set 13 with a free "
      "batch size. A recogniser also has a free width, and the input, output and metadata of PP-OCR's "
      "models, so RapidOCR can load it.");
  flags.add_example("run/best.tar.gz --out model.onnx");
  flags.describe_result("With --json, the result has `model`, `file` and `bytes`.");
  flags.path("checkpoint", own.checkpoint, "FILE", "Names the trained model, such as `run/best.tar.gz`.")
      .required();
  flags.output("--out", own.out, outputs::onnx, "Names the ONNX file to write.").required();
  return [&own, &models](const Common& /*common*/) { return run(own, models); };
}

}  // namespace millstream::command
