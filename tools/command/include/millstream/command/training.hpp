#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "millstream/command/flags.hpp"
#include "millstream/command/paddle.hpp"
#include "millstream/command/shared_flags.hpp"
#include "millstream/trainer/checkpoint.hpp"

namespace millstream::command {

/// The flags that `train` has for every model. Each model may change their defaults.
struct Training {
  bool as_paddle() const { return preset == "paddle"; }

  std::string train;
  std::string test;
  std::string out;
  std::string init;
  std::string config;
  std::string preset;
  bool resume = false;

  std::size_t batch_size = 32;
  std::size_t shuffle = shuffle_all;
  std::int64_t passes = 10;
  std::string optimizer = "adam";
  double learning_rate = 1e-3;
  double momentum = 0.9;
  double epsilon = 0;  ///< Left to the optimizer.
  double l2 = 0;
  double clip = 0;
  std::string schedule = "cosine";
  double schedule_a = 0;
  double schedule_b = 0;
  double average = 0;
  std::int64_t average_window = 0;

  std::int64_t log_period = 100;
  std::int64_t test_period = 0;
  std::int64_t stats_period = 0;
  std::int64_t save_every = 0;
  double save_minutes = 10;
  int keep = 3;
  ProfileFiles profile;

  PaddleProgram paddle;
  /// Gives the defaults that depend on other settings, such as those from the checkpoint of --init.
  std::function<std::vector<Setting>(const Training&)> inherited;
  std::int64_t patience = 0;   ///< How many passes may end without a better test. 0 is any number.
  Words presets = {"paddle"};  ///< What any other than paddle means is left to `choose`.
  /// Fills in flags that nothing else has given, such as from a look at the data.
  std::function<void()> choose;

  // What the flags, the file and the preset came to.
  std::string model;
  std::string settings_toml;
  std::map<std::string, std::string> decisive;  ///< The settings that a resumed run must share.
};

/// The names of the flag that gives `Training::train`, which each model adds with its own help.
inline constexpr const char* train_flag = "--train,--train_file_list_path,--train_data_path";

/// Adds all the other flags. Once the command line has been read, each flag of the verb that it has left out
/// is taken from --config, the run that is resumed, the checkpoint of --init or the preset, in that order.
void add_training(Flags& flags, Training& training);

/// Throws std::invalid_argument unless --train and --out are given.
void expect_data_and_folder(const Training& flags);
/// Whether --resume has a checkpoint to go on from.
bool has_begun(const Training& flags);
/// That of --init. A run that has begun gives its own, so that it does not need the older file.
std::optional<Checkpoint> starting_checkpoint(const Training& flags);

}  // namespace millstream::command
