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

/// The values of the flags that `train` has for every model. What a field holds when `add_training` is called
/// is the model's default. `millstream train MODEL --help` describes each flag in full.
struct Training {
  /// Whether `--preset paddle` is set.
  bool as_paddle() const { return preset == "paddle"; }

  std::string train;    ///< The path of the training data.
  std::string test;     ///< The path of the test data, or an empty string.
  std::string out;      ///< The run's folder.
  std::string init;     ///< The checkpoint whose weights the run starts from, or an empty string.
  std::string config;   ///< The TOML file of settings, or an empty string.
  std::string preset;   ///< One of `presets`, or an empty string.
  bool resume = false;  ///< Whether to continue the run in `out`.

  std::size_t batch_size = 32;
  std::size_t shuffle = shuffle_all;  ///< The size of the shuffle buffer. 1 keeps the order.
  std::int64_t passes = 10;           ///< The number of passes (epochs) over the training data.
  std::string optimizer = "adam";     ///< One of `adam`, `momentum`, `adagrad` and `sgd`.
  double learning_rate = 1e-3;        ///< The rate at its peak. Gradients are summed over the batch.
  double momentum = 0.9;              ///< The momentum of the optimizer `momentum`.
  double epsilon = 0;                 ///< The epsilon of `adam` or `adagrad`. 0 is the optimizer's default.
  double l2 = 0;                      ///< The multiple of each weight that is added to its gradient.
  double clip = 0;                    ///< The limit on each element of a gradient. 0 is no limit.
  /// One of `cosine`, `constant`, `poly`, `exp`, `discexp` and `linear`.
  std::string schedule = "cosine";
  double schedule_a = 0;  ///< The constant a of the schedules `poly`, `exp`, `discexp` and `linear`.
  double schedule_b = 0;  ///< The constant b of the schedules `poly`, `exp`, `discexp` and `linear`.
  double average = 0;     ///< The share of the updates that the weights are averaged over. 0 is no averaging.
  std::int64_t average_window = 0;  ///< The most updates in a window of the average. 0 is one pass.

  std::int64_t log_period = 100;  ///< The number of batches between lines of the log.
  std::int64_t test_period = 0;   ///< The number of batches between tests within a pass. 0 is never.
  std::int64_t stats_period = 0;  ///< The number of batches between reports on the parameters. 0 is never.
  std::int64_t save_every = 0;    ///< The number of batches between checkpoints within a pass. 0 is never.
  double save_minutes = 10;       ///< The most minutes between checkpoints. 0 is no limit.
  int keep = 3;  ///< The number of recent checkpoints to keep, besides the latest and the best.
  ProfileFiles profile;

  /// What `--preset paddle` means for this model.
  PaddleProgram paddle;
  /// Returns the defaults that depend on other settings, such as those that the checkpoint of `--init` gives.
  std::function<std::vector<Setting>(const Training&)> inherited;
  /// The number of passes without a better test after which the run stops. 0 is never.
  std::int64_t patience = 0;
  /// The choices of `--preset`. `choose` must give the meaning of any choice but `paddle`.
  Words presets = {"paddle"};
  /// Is called last, to fill in the flags that nothing else has given, for example from a look at the data.
  std::function<void()> choose;

  /// The model's name, which `add_training` sets.
  std::string model;
  /// All the settings, as `settings.toml` stores them. It is set once the command line has been read.
  std::string settings_toml;
  /// The settings that a resumed run must share. It is set once the command line has been read.
  std::map<std::string, std::string> decisive;
};

/// The names of `--train`. Each model adds that flag itself, with its own help, before `add_training`.
inline constexpr const char* train_flag = "--train,--train_file_list_path,--train_data_path";

/// Adds every flag of `Training` but `--train`. Any flag of the command that is not on the command line, the
/// model's own included, is then taken from the first of these that gives it: `--config`, the run that is
/// resumed, `Training::inherited`, the preset and `Training::choose`.
void add_training(Flags& flags, Training& training);

/// Throws `std::invalid_argument` unless `--train` and `--out` are set.
void expect_data_and_folder(const Training& flags);
/// Whether `--resume` is given and the run's folder has a checkpoint to continue from.
bool has_begun(const Training& flags);
/// Loads the checkpoint of `--init`, or returns nothing without that flag. A run that has begun loads its own
/// latest checkpoint instead, so that it does not need the older file.
std::optional<Checkpoint> starting_checkpoint(const Training& flags);

}  // namespace millstream::command
