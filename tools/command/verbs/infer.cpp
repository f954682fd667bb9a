#include "millstream/command/shared_flags.hpp"
#include "paddle/flags.hpp"
#include "uses.hpp"
#include "verbs.hpp"

namespace millstream::command {

Action declare_infer(Flags& flags, const std::vector<Model>& models) {
  // Any file passes as this kind. The model checks it against its own.
  constexpr Output predictions{.placeholder = "PREDICTIONS"};
  auto& values = flags.keep<Uses::Values>();
  add_device(flags, flags.common().device);
  flags.path("checkpoint,--model_path,--model_gz_path", values.checkpoint, "FILE", "A trained model")
      .required();
  const Flag& input = flags.path("input,--infer_file_list_path,--data_path,--data_dir", values.input, "PATH",
                                 "What eval takes, with or without labels; an image, or a folder of them");
  flags.output("--out,--prediction_output_path", values.out, predictions, "Write the lines here");
  add_batch_size(flags, values.batch_size, models);
  add_preset(flags, values.preset);
  add_list_flags(flags);
  add_use_gpu(flags, [&common = flags.common()](const std::string& device) { common.device = device; });
  add_input_flags(flags);
  return [&values, &input, uses = Uses(flags, models, &Model::infer, "--preset")](const Common& common) {
    // A model may have a flag that takes the input's place.
    detail::require(input.given() || input.is_excluded(), "input is required");
    return uses.run(values, common);
  };
}

}  // namespace millstream::command
