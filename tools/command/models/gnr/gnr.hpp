#pragma once

#include <string>

#include "millstream/command/model.hpp"

namespace millstream::command {

Model gnr_model();

Action declare_prepare_squad(Flags& flags);
Action declare_read_gnr(Flags& flags, Reading& reading);
Action declare_train_gnr(Flags& flags);
Use declare_eval_gnr(Flags& flags);
Use declare_infer_gnr(Flags& flags);

/// `path` itself or, if it is a whole prepared folder, its samples of that `set`.
std::string gnr_input(const std::string& path, const char* set);
/// The training samples that `path` names. Throws an Error unless it is a folder.
std::string sample_folder(const std::string& path);

}  // namespace millstream::command
