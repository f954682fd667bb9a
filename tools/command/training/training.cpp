#include "millstream/command/training.hpp"

#include <csignal>
#include <filesystem>

#include "flags/misuse.hpp"
#include "launch.hpp"
#include "millstream/command/shared_flags.hpp"
#include "millstream/trainer/run_folder.hpp"
#include "paddle/flags.hpp"
#include "settings.hpp"

namespace millstream::command {
namespace {

void add_optimization(Flags& flags, Training& training) {
  flags.list_under(headings::optimizer);
  flags.choice("--optimizer", training.optimizer, "Chooses the rule that updates the weights.",
               {"adam", "momentum", "adagrad", "sgd"});
  flags.real("--learning-rate", training.learning_rate,
             "Sets the learning rate at its peak. Gradients are summed over the batch, and not averaged.");
  flags.real("--momentum", training.momentum, "Sets the momentum. It needs --optimizer momentum.");
  flags
      .real("--epsilon", training.epsilon, "Sets the term that keeps adam and adagrad from dividing by zero.")
      .default_help("The default is 1e-8 for adam and 1e-6 for adagrad.");
  flags.real("--l2", training.l2, "Adds this multiple of each weight to its gradient, as L2 regularisation.");
  flags.real("--clip", training.clip,
             "Limits the size of each element of a gradient. With 0, there is no limit.");
  flags.choice("--schedule", training.schedule,
               "Chooses how the learning rate changes. With cosine, it rises for a twentieth of the run, and "
               "then falls to nearly 0. After n samples, a rate r becomes `r (1 + a n)^-b` with poly, `r "
               "a^(n/b)` with exp, `r a^floor(n/b)` with discexp, and `max(r - a n, b)` with linear.",
               {"cosine", "constant", "poly", "exp", "discexp", "linear"});
  flags
      .real("--schedule-a", training.schedule_a,
            "Sets the constant a of the schedules poly, exp, discexp and linear, which need it.")
      .default_help("");
  flags.real("--schedule-b", training.schedule_b,
             "Sets the constant b of the schedules poly, exp, discexp and linear.");
  flags.real("--average", training.average,
             "Tests and saves the mean of the weights over about this share of the updates so far. With 0, "
             "there is no averaging.");
  flags.number("--average-window", training.average_window,
               "Limits the number of updates in each window of --average. With 0, the limit is one pass.",
               {0});
}

void add_periods(Flags& flags, Training& training) {
  flags.list_under(headings::progress);
  flags
      .number("--log-period", training.log_period,
              "Sets the number of batches between lines of progress, and between lines of `metrics.jsonl`. A "
              "terminal gets a bar in place of the lines of progress.")
      .incidental();
  flags
      .number("--test-period", training.test_period,
              "Scores the data of --test every N batches, as well as after each pass. With 0, it is scored "
              "only after each pass.",
              {0})
      .idle_without("--test")
      .incidental();
  flags
      .number("--save-every", training.save_every,
              "Saves a checkpoint every N batches, as well as after each pass. With 0, no count of batches "
              "causes a save.",
              {0})
      .incidental();
  flags
      .real("--save-minutes", training.save_minutes,
            "Saves a checkpoint once this many minutes have passed since the last. With 0, time causes no "
            "save.")
      .within(0, 1e6)
      .incidental();
  flags
      .number("--stats-period", training.stats_period,
              "Reports each parameter's values and gradient every N batches. With 0, there is no report.",
              {0})
      .incidental();
  flags
      .number("--keep", training.keep,
              "Sets the number of recent checkpoints to keep, besides the latest and the best.", {0})
      .incidental();
}

void describe_training(Flags& flags) {
  flags.describe(
      "Each setting comes from the first of these that gives it: the command line, --config, the run that "
      "--resume continues, the checkpoint of --init (for `ocr`), and --preset. After an error, Ctrl-C or a "
      "scheduler's "
      "signal, the run is saved before the command ends. To train on several GPUs or machines, start the "
      "command with `mpirun` or `srun`.");
  flags.describe_result(
      "With --json, the result has `checkpoint`, `weights_digest` and the scores, such as `cost`. With "
      "--test, it names the best checkpoint, and gives its scores on the test data. Otherwise it names the "
      "latest, and gives the scores of the last pass. It also has `scored_on` (`test` or `train`), "
      "`updates`, `passes`, "
      "`left_out`, `skipped`, `test_skipped`, `samples`, `seconds`, `samples_per_second`, `input_wait` "
      "(the share of the time spent waiting for the reader), `save_seconds`, `save_share` and the keys of a "
      "profile.");
  if (Flag* train = flags.find("--train")) train->in_usage();
  flags["--out"].in_usage();
  flags["--quarantine"].default_help("The default is `quarantine.txt` in the run's folder.");
  flags["--html"].more_help("It also draws every value in `metrics.jsonl` over the whole run.");
}

}  // namespace

// The aliases are the flags of PaddlePaddle's programs.
void add_training(Flags& flags, Training& training) {
  training.model = flags.verb();
  flags.path("--test,--test_file_list_path,--test_data_path", training.test, "FILE",
             "Names data in the form of --train, to score after each pass. The checkpoint that scores best "
             "on it is kept as `best.tar.gz`.");
  flags.output("--out,--save_dir,--model_save_dir", training.out, outputs::folder,
               "Names the run's folder. It gets the checkpoints `latest.tar.gz` and `best.tar.gz`, the "
               "scores in `metrics.jsonl` and for TensorBoard, and `settings.toml`. A folder that holds a "
               "run is refused without --resume.");
  flags
      .toggle("--resume", training.resume,
              "Continues the run in the folder that --out names, with that run's own settings. If the folder "
              "has no checkpoint yet, a new run begins.")
      .shown_default("")
      .unsaved();
  flags.path("--init", training.init, "FILE",
             "Names a checkpoint, such as `run/best.tar.gz`, whose weights the new run starts from.");
  flags
      .path("--config", training.config, "FILE",
            "Names a TOML file of settings. Its keys are flags without their dashes, as in `learning-rate = "
            "0.01` or `hidden = [256, 64]`, and its paths start from the current folder.")
      .unsaved();
  add_preset(flags, training.preset, training.presets);
  flags.number("--passes,--num_passes", training.passes,
               "Sets the number of passes (epochs) over the training data.");
  flags
      .number("--patience", training.patience,
              "Stops the run once this many passes have ended without a better score on the data of --test. "
              "With 0, the run never stops early.",
              {0})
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
  flags.list_under("");
  add_profile_files(flags, training.profile);
  describe_training(flags);

  flags.once_parsed([&flags, &training] {
    std::signal(SIGPIPE, SIG_IGN);  // Whoever reads the log may go away.
    join_ranks(flags.common());
    settle_training(flags, training);
  });
  add_stuck_minutes(flags);
}

void expect_data_and_folder(const Training& flags) {
  if (flags.train.empty() && flags.resume && !flags.out.empty()) {
    throw Misuse(flags.out + " holds no run to resume",
                 "give --out the folder of an earlier run, or add --train to begin one");
  }
  if (flags.train.empty()) throw Misuse("--train is required", "name the data to learn from with --train");
  if (flags.out.empty())
    throw Misuse("--out is required", "name a folder for the checkpoints, as in --out run");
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
