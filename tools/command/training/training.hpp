#pragma once

#include <filesystem>
#include <string>

#include "millstream/tasks/ocr.hpp"
#include "millstream/trainer/trainer.hpp"
#include "output/report.hpp"
#include "training_flags.hpp"

// What the commands that train or score a model have in common.
namespace millstream::command {

/// Logs the reader's profile, and adds that and the rate of training to the report.
void report_pace(const Profile& input, std::uint64_t samples, Report& report);

/// Throws std::invalid_argument unless there is data and --out is given.
void expect_data_and_folder(const Training& flags, bool has_lists = false);

/// Whether --resume has a checkpoint to go on from.
bool has_begun(const Training& flags);
/// That of --init. A run that has begun gives its own, so that it does not need the older file.
std::optional<Checkpoint> starting_checkpoint(const Training& flags);

/// The recogniser that --init names, if it names one of ours.
std::optional<Ocr> model_to_fine_tune(const Training& flags);

/// Says where skipped samples are listed, if there are any and such a list.
void warn_of_quarantine(std::uint64_t skipped, const std::string& list);

std::string left_out_warning(const Scores& scores, const Ocr& ocr);

}  // namespace millstream::command
