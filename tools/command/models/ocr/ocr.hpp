#pragma once

#include <string>

#include "millstream/command/model.hpp"
#include "millstream/tasks/ocr.hpp"

namespace millstream::command {

Model ocr_model();

Action declare_demo(Flags& flags);
Action declare_dict(Flags& flags);
Action declare_check(Flags& flags);
Action declare_synth(Flags& flags);
Action declare_train_ocr(Flags& flags);
Use declare_eval_ocr(Flags& flags);
Use declare_infer_ocr(Flags& flags);

std::string ocr_as_onnx(const Checkpoint& checkpoint);
std::string left_out_warning(const Scores& scores, const Ocr& ocr);

}  // namespace millstream::command
