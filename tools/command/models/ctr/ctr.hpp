#pragma once

#include <filesystem>
#include <string>

#include "millstream/command/model.hpp"

namespace millstream::command {

Model ctr_model();

Action declare_prepare_avazu(Flags& flags);
Action declare_read_ctr(Flags& flags, Reading& reading);
Action declare_train_ctr(Flags& flags);

/// `given`, or else the meta file beside `lines`.
std::filesystem::path meta_file_for(const std::string& lines, const std::string& given);
void add_model_type(Flags& flags, std::string& type);

}  // namespace millstream::command
