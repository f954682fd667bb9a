#include "millstream/command/training.hpp"

#include <csignal>
#include <filesystem>

#include "launch.hpp"
#include "millstream/command/shared_flags.hpp"
#include "millstream/trainer/run_folder.hpp"
#include "paddle/flags.hpp"
#include "settings.hpp"

namespace millstream::command {
namespace {

void add_optimization(Flags& flags, Training& training) {
  flags.choice("--optimizer", training.optimizer, "The update rule", {"adam", "momentum", "adagrad", "sgd"});
  flags.real("--learning-rate", training.learning_rate,
             "The rate at its peak; gradients are summed over the batch");
  flags.real("--momentum", training.momentum, "For --optimizer momentum");
  flags.real("--epsilon", training.epsilon, "0 is 1e-8 for adam, and 1e-6 for adagrad");
  flags.real("--l2", training.l2, "How much of each weight is added to its gradient");
  flags.real("--clip", training.clip, "The limit on each element of a gradient; 0 is none");
  flags.choice("--schedule", training.schedule, "How the rate changes",
               {"cosine", "constant", "poly", "exp", "discexp", "linear"});
  flags.real("--schedule-a", training.schedule_a, "For poly, exp, discexp and linear");
  flags.real("--schedule-b", training.schedule_b, "Likewise");
  flags.real("--average", training.average,
             "Test and save the mean weights of about this share of the run; 0 is off");
  flags.number("--average-window", training.average_window,
               "The most updates in a window of that mean; 0 is a pass", {0});
}

void add_periods(Flags& flags, Training& training) {
  flags.number("--log-period", training.log_period, "Batches per line of progress and of metrics.jsonl")
      .incidental();
  flags
      .number("--test-period", training.test_period,
              "Batches per test, besides the one after each pass; 0 is never", {0})
      .idle_without("--test")
      .incidental();
  flags
      .number("--save-every", training.save_every,
              "Batches per checkpoint, besides the one after each pass; 0 is never", {0})
      .incidental();
  flags.real("--save-minutes", training.save_minutes, "The most minutes between checkpoints; 0 is no limit")
      .within(0, 1e6)
      .incidental();
  flags
      .number("--stats-period", training.stats_period, "Batches per report on each parameter; 0 is never",
              {0})
      .incidental();
  flags.number("--keep", training.keep, "Recent checkpoints to keep, besides the latest and the best", {0})
      .incidental();
}

}  // namespace

// The aliases are the flags of PaddlePaddle's programs.
void add_training(Flags& flags, Training& training) {
  training.model = flags.verb();
  flags.path("--test,--test_file_list_path,--test_data_path", training.test, "FILE",
             "Data like that of --train, to score after each pass");
  flags.output("--out,--save_dir,--model_save_dir", training.out, outputs::folder, "The run's folder");
  flags
      .toggle("--resume", training.resume,
              "Continue the run in that folder, if there is one, with its own settings")
      .shown_default("")
      .unsaved();
  flags.path("--init", training.init, "FILE", "Start from this checkpoint's weights");
  flags.path("--config", training.config, "FILE", "A TOML file with values for these flags").unsaved();
  add_preset(flags, training.preset, training.presets);
  flags.number("--passes,--num_passes", training.passes, "Passes over the training data");
  flags
      .number("--patience", training.patience,
              "Stop once this many passes have ended without a better test; 0 is never", {0})
      .idle_without("--test")
      .incidental();
  add_batch_size(flags, training.batch_size);
  add_shuffle(flags, training.shuffle);
  add_seed(flags);
  add_device(flags, flags.common().device);
  add_input_flags(flags);
  add_use_gpu(flags, [&flags](const std::string& device) { flags["--device"].give({device}); });
  add_optimization(flags, training);
  add_periods(flags, training);
  add_profile_files(flags, training.profile);

  flags.once_parsed([&flags, &training] {
    std::signal(SIGPIPE, SIG_IGN);  // Whoever reads the log may go away.
    join_ranks(flags.common());
    settle_training(flags, training);
  });
  add_stuck_minutes(flags);
}

void expect_data_and_folder(const Training& flags) {
  detail::require(!flags.train.empty(), "--train is required");
  detail::require(!flags.out.empty(), "--out is required");
}

bool has_begun(const Training& flags) {
  return flags.resume && std::filesystem::exists(RunFolder::latest(flags.out));
}

std::optional<Checkpoint> starting_checkpoint(const Training& flags) {
  if (flags.init.empty()) return std::nullopt;
  return Checkpoint::load(has_begun(flags) ? RunFolder::latest(flags.out)
                                           : std::filesystem::path(flags.init));
}

}  // namespace millstream::command
