#pragma once

#include <filesystem>
#include <string>

#include "millstream/command/model.hpp"
#include "millstream/tasks/ctr.hpp"

namespace millstream::command {

Model ctr_model();

Action declare_prepare_table(Flags& flags);
Action declare_prepare_criteo(Flags& flags);
Action declare_prepare_avazu(Flags& flags);
Action declare_read_ctr(Flags& flags, Reading& reading);
Action declare_train_ctr(Flags& flags);

/// `given`, or else the meta file beside `lines`.
std::filesystem::path meta_file_for(const std::string& lines, const std::string& given);
/// The dimensions of prepared `lines`, and the encoder that lies beside their meta file, if there is one.
CtrSettings prepared_settings(const std::string& lines, const std::string& given_meta);
/// Throws an Error if `start` was trained with another encoder than the one that prepared `lines`.
void expect_same_encoder(const Checkpoint& start, const CtrSettings& settings, const std::string& lines);
void add_model_type(Flags& flags, std::string& type, const char* help);
void add_meta(Flags& flags, const char* names, std::string& meta);
/// Adds --decimal and --date-order.
void add_table_format(Flags& flags, TableFormat& format);

}  // namespace millstream::command
