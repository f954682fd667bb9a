#include "flags/misuse.hpp"
#include "millstream/command/shared_flags.hpp"
#include "paddle/flags.hpp"
#include "uses.hpp"
#include "verbs.hpp"

namespace millstream::command {

Action declare_infer(Flags& flags, const std::vector<Model>& models) {
  // Any file passes as this kind. The model checks it against its own.
  constexpr Output predictions{.placeholder = "PREDICTIONS"};
  auto& values = flags.keep<Uses::Values>();
  flags.describe(
      "A checkpoint holds its network, its preprocessing and any dictionary or encoder, so nothing else is "
      "needed. The predictions go to standard output, or to the file that --out names.");
  flags.add_example("run/best.tar.gz photos");
  flags.describe_result("With --json, the result has `samples` and, without --out, `predictions`.");
  add_device(flags, flags.common().device);
  flags
      .path("checkpoint,--model_path,--model_gz_path", values.checkpoint, "FILE",
            "Names the trained model, such as `run/best.tar.gz`, and comes before the data.")
      .required();
  const Flag& input = flags
                          .path("input,--infer_file_list_path,--data_path,--data_dir", values.input, "PATH",
                                "Names the data: what `eval` takes for the model, with or without labels, or "
                                "for `ocr` and the MLPs one image or a folder of images. In a folder, every "
                                "file that starts like an image or is named like one is read.")
                          .in_usage();
  flags.output("--out,--prediction_output_path", values.out, predictions,
               "Writes the predictions to this file.");
  add_batch_size(flags, values.batch_size, models);
  add_preset(flags, values.preset)
      .help("Prints the predictions of `ocr` and `gnr` as PaddlePaddle's programs do.");
  add_list_flags(flags);
  add_use_gpu(flags, [&common = flags.common()](const std::string& device) { common.device = device; });
  add_input_flags(flags);
  return [&values, &input, uses = Uses(flags, models, &Model::infer)](const Common& common) {
    // A model may have a flag that takes the input's place.
    if (!input.given() && !input.is_excluded()) throw Misuse("INPUT is required", input.hint());
    return uses.run(values, common);
  };
}

}  // namespace millstream::command
