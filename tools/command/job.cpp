#include "job.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include "interruption.hpp"
#include "lists.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/quarantine.hpp"
#include "millstream/trainer/diagnostics.hpp"
#include "millstream/trainer/run_folder.hpp"
#include "narrator.hpp"
#include "training.hpp"

namespace millstream::command {
namespace {

std::string without_last_newline(std::string lines) {
  if (!lines.empty()) lines.pop_back();
  return lines;
}

Optimizer chosen_optimizer(const Training& flags) {
  const double rate = flags.learning_rate;
  if (flags.optimizer == "sgd") return Sgd{rate};
  if (flags.optimizer == "momentum") return Momentum{rate, flags.momentum};
  if (flags.optimizer == "adagrad")
    return AdaGrad{rate, flags.epsilon != 0 ? flags.epsilon : AdaGrad().epsilon};
  return Adam{.rate = rate, .epsilon = flags.epsilon != 0 ? flags.epsilon : Adam().epsilon};
}

Schedule chosen_schedule(const Training& flags, std::int64_t batches) {
  if (flags.schedule == "poly") return poly_schedule(flags.schedule_a, flags.schedule_b);
  if (flags.schedule == "exp") return exp_schedule(flags.schedule_a, flags.schedule_b);
  if (flags.schedule == "discexp") return discexp_schedule(flags.schedule_a, flags.schedule_b);
  if (flags.schedule == "linear")
    return linear_schedule(flags.learning_rate, flags.schedule_a, flags.schedule_b);
  return flags.schedule == "cosine" ? cosine_schedule(flags.passes * batches) : Schedule();
}

std::int64_t batches_per_pass(const Job& job, const Training& flags) {
  return static_cast<std::int64_t>((job.samples + flags.batch_size - 1) / flags.batch_size);
}

TrainerOptions trainer_options(const Job& job, const Training& flags) {
  TrainerOptions options{chosen_optimizer(flags),
                         chosen_schedule(flags, batches_per_pass(job, flags)),
                         job.evaluator,
                         {flags.l2, flags.clip}};
  if (flags.average != 0) options.average = {flags.average};
  if (options.average && flags.average_window != 0) options.average->most_updates = flags.average_window;
  return options;
}

void start_from(const std::string& path, const Job& job) {
  const Checkpoint checkpoint = job.start ? *job.start : Checkpoint::load(path);
  try {
    const auto [missing, unused] = checkpoint.restore_matching(job.network);
    if (!missing.empty())
      log(fmt::format("{}: warning: not there, and so left as they start: {}", path,
                      fmt::join(missing, ", ")));
    if (!unused.empty())
      log(fmt::format("{}: warning: not in the network, and so unused: {}", path, fmt::join(unused, ", ")));
  } catch (const Error& error) {
    throw Error({path}, {}, error.cause(), job.misfit_hint);
  }
}

RunOptions run_options(const Job& job, const Training& flags) {
  const auto fingerprint = [](const Reader<Batch>& batches) {
    return fmt::format("{:016x}", batches.open({.threads = 1}).position().data);
  };
  RunOptions options{flags.out,    flags.resume, flags.decisive,
                     job.describe, flags.keep,   flags.preset.empty() ? "" : job.archive};
  options.settings["the model"] = job.model;
  options.settings["the number of samples"] = std::to_string(job.samples);
  options.settings["the training data's hash"] = fingerprint(job.train);
  if (job.test) options.settings["the test data's hash"] = fingerprint(*job.test);
  for (const auto& [name, text] : job.depends_on)
    options.settings[name + "'s hash"] = fmt::format("{:016x}", detail::key_of(text, 0).low);
  return options;
}

void save_settings(const Training& flags) {
  const std::string heading = "# millstream train writes this file anew each time it starts.\n";
  const std::string path = std::filesystem::path(flags.out) / "settings.toml";
  if (std::filesystem::exists(path) && !detail::read_file(path, 1U << 20U).starts_with(heading))
    throw Error(path + " already exists, and was not written by a run", "give it another name");
  detail::replace_file(path, heading + flags.settings_toml);
}

/// Logs, tests and saves as the trainer's events come.
class Supervisor {
 public:
  Supervisor(const Job& job, const Training& flags, const OpenOptions& open, Trainer& trainer,
             RunFolder& folder)
      : job_(job),
        flags_(flags),
        open_(open),
        trainer_(trainer),
        folder_(folder),
        narrator_(flags.preset.empty() ? own_narrator(flags, trainer, job.samples)
                                       : paddle_narrator(flags, trainer, job.model)) {}

  void operator()(const Event& event) {
    if (const auto* batch = std::get_if<EndIteration>(&event))
      after_batch({batch->pass, batch->batch}, batch->scores);
    if (const auto* end = std::get_if<EndPass>(&event))
      after_pass({end->pass, batches_per_pass(job_, flags_) - 1, true}, end->scores);
  }

  bool stopped() const { return stopped_; }
  /// Of the final weights: on the test data, if there is any.
  Scores final_scores() const {
    if (!job_.test) return trainer_.last_pass();
    return tested_ ? *tested_ : trainer_.test(*job_.test, open_);
  }

 private:
  void after_batch(Moment now, const Scores& scores) {
    narrator_->tell_training(now, scores);
    if (narrator_->is_due(flags_.log_period, now)) folder_.record("batch", now.pass, scores);
    if (narrator_->is_due(flags_.stats_period, now))
      narrator_->say(without_last_newline(parameter_statistics(job_.network)));
    const auto cost =
        job_.test && narrator_->is_due(flags_.test_period, now) ? test(*job_.test, now) : std::nullopt;

    stopped_ = interrupted();
    if (narrator_->is_due(flags_.save_every, now)) {
      folder_.save(cost, narrator_->label(now, cost));
    } else if (stopped_ || folder_.would_be_best(cost)) {
      folder_.save(cost);
    }
    if (stopped_) trainer_.stop();
  }

  void after_pass(Moment now, const Scores& scores) {
    warn_of_left_out(now, scores);
    narrator_->tell_training(now, scores);
    folder_.record("train", now.pass, scores);
    const auto cost = job_.test ? test(*job_.test, now) : std::nullopt;
    // The pass's reader is gone, and what it freed should not add to the checkpoint's memory.
    malloc_trim(0);
    folder_.save(job_.test ? cost : scores.cost(), narrator_->label(now, cost));

    stopped_ = interrupted() && now.pass + 1 < flags_.passes;
    if (stopped_) trainer_.stop();
  }

  std::optional<double> test(const Reader<Batch>& batches, Moment now) {
    const Scores& scores = tested_.emplace(trainer_.test(batches, open_));
    warn_of_left_out(now, scores);
    narrator_->tell_test(now, scores);
    folder_.record("test", now.pass, scores);
    return scores.cost();
  }

  void warn_of_left_out(Moment now, const Scores& scores) {
    if (now.pass == 0 && now.ends_pass && scores.left_out > 0) narrator_->say(job_.left_out_warning(scores));
  }

  const Job& job_;
  const Training& flags_;
  const OpenOptions& open_;
  Trainer& trainer_;
  RunFolder& folder_;
  std::unique_ptr<Narrator> narrator_;
  std::optional<Scores> tested_;
  bool stopped_ = false;
};

}  // namespace

std::uint64_t survey(const Reader<Batch>& batches, const std::string& file, const Common& common) {
  expect_rereadable(file);
  OpenOptions open = common.open();
  open.on_skip = [](const Error&) {};  // They will be met again.
  auto run = batches.open(open);
  for (auto batch = run.begin(); batch != run.end();) ++batch;
  if (run.position().samples == 0) throw Error({file}, {}, "the file has no sample");
  return run.position().samples;
}

Report train(const Job& job, const Training& flags, const Common& common) {
  const std::filesystem::path latest = RunFolder::latest(flags.out);
  Trainer trainer(job.network, trainer_options(job, flags));
  if (!flags.init.empty() && !(flags.resume && std::filesystem::exists(latest))) start_from(flags.init, job);

  // Nothing is written until every flag has proved sound.
  catch_interruptions();
  RunFolder folder(trainer, run_options(job, flags));
  save_settings(flags);
  if (job.announce) job.announce(trainer);
  if (flags.stats_period > 0) log(without_last_newline(initialization_report(job.network)));
  log(fmt::format("Training {} on {} samples, on {}.", job.model, job.samples,
                  to_string(job.network.scope().device())));
  if (trainer.updates() > 0) log(fmt::format("Resuming after update {}.", trainer.updates()));

  const std::uint64_t samples_before = trainer.samples();
  OpenOptions open = common.open();
  const std::string skip_list = common.quarantine.empty() ? flags.out + "/quarantine.txt" : common.quarantine;
  open.on_skip = quarantine(skip_list);
  Report report;
  Profile input;
  {
    Supervisor supervisor(job, flags, open, trainer, folder);
    input = trainer.train(job.train, flags.passes, open, std::ref(supervisor));
    report.add("checkpoint", latest.native())
        .add_digest("weights_digest", weights_digest(trainer.checkpoint()));
    report.add("updates", static_cast<std::uint64_t>(trainer.updates()));
    if (supervisor.stopped()) {
      report.fail(Error(fmt::format("interrupted, and saved after update {}", trainer.updates()),
                        "add --resume to go on"));
    } else {
      report.add("scored_on", job.test ? "test" : "train").add_scores(supervisor.final_scores());
      report.add("left_out", trainer.last_pass().left_out).add("skipped", input.skipped);
    }
  }
  if (input.skipped > 0) log("warning: bad samples were skipped, and are listed in " + skip_list);
  if (input.seconds > 0) report_pace(input, trainer.samples() - samples_before, report);
  return report;
}

}  // namespace millstream::command
