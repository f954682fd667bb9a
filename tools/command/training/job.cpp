#include "millstream/command/job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cerrno>

#include "interruption.hpp"
#include "launch.hpp"
#include "millstream/command/log.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/quarantine.hpp"
#include "millstream/tasks/model_kind.hpp"
#include "millstream/trainer/diagnostics.hpp"
#include "millstream/trainer/run_folder.hpp"
#include "output/profile_files.hpp"
#include "output/shell.hpp"
#include "pace.hpp"
#include "supervisor.hpp"

namespace millstream::command {
namespace {

Optimizer chosen_optimizer(const Training& flags) {
  const double rate = flags.learning_rate;
  if (flags.optimizer == "sgd") return Sgd{rate};
  if (flags.optimizer == "momentum") return Momentum{rate, flags.momentum};
  if (flags.optimizer == "adagrad")
    return AdaGrad{rate, flags.epsilon != 0 ? flags.epsilon : AdaGrad().epsilon};
  return Adam{.rate = rate, .epsilon = flags.epsilon != 0 ? flags.epsilon : Adam().epsilon};
}

Schedule chosen_schedule(const Job& job, const Training& flags) {
  if (flags.schedule == "poly") return poly_schedule(flags.schedule_a, flags.schedule_b);
  if (flags.schedule == "exp") return exp_schedule(flags.schedule_a, flags.schedule_b);
  if (flags.schedule == "discexp") return discexp_schedule(flags.schedule_a, flags.schedule_b);
  if (flags.schedule == "linear")
    return linear_schedule(flags.learning_rate, flags.schedule_a, flags.schedule_b);
  if (flags.schedule != "cosine") return {};
  if (!job.uneven_passes) return cosine_schedule(flags.passes * batches_per_pass(job, flags));
  return [cosine = cosine_schedule(flags.passes * static_cast<std::int64_t>(job.samples))](
             std::int64_t /*update*/, std::uint64_t samples) {
    return cosine(static_cast<std::int64_t>(samples), samples);
  };
}

TrainerOptions trainer_options(const Job& job, const Training& flags, const Ranks& ranks) {
  TrainerOptions options{
      chosen_optimizer(flags), chosen_schedule(job, flags), job.evaluator, {flags.l2, flags.clip}};
  options.ranks = ranks;
  if (job.starts_at_chance && flags.init.empty()) options.divergence = 30;
  if (flags.average != 0) options.average = {flags.average};
  if (options.average && flags.average_window != 0) options.average->most_updates = flags.average_window;
  return options;
}  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of functions in an aggregate.

void start_from(const Training& flags, const Job& job) {
  const std::string& path = flags.init;
  const Checkpoint checkpoint = job.start ? *job.start : Checkpoint::load(path);
  try {
    const auto [missing, unused] = checkpoint.restore_matching(job.network);
    if (!missing.empty())
      log(fmt::format("{}: warning: not there, and so left as they start: {}", path,
                      fmt::join(missing, ", ")));
    if (!unused.empty())
      log(fmt::format("{}: warning: not in the network, and so unused: {}", path, fmt::join(unused, ", ")));
  } catch (const Error& error) {
    if (const std::string kind = model_kind(checkpoint); !kind.empty() && kind != flags.model) {
      throw Error({path}, {}, fmt::format("the checkpoint's model is {}, and not {}", kind, flags.model),
                  fmt::format("give --init a checkpoint that 'train {}' has written", flags.model));
    }
    throw Error({path}, {}, error.cause(), job.misfit_hint);
  }
}

RunFolderOptions run_options(const Job& job, const Training& flags) {
  RunFolderOptions options{flags.out, flags.resume, flags.decisive, job.describe, flags.keep};
  if (flags.as_paddle())
    options.archive =
        job.archive.empty() ? (std::filesystem::path(flags.out) / "params_pass_").native() : job.archive;
  const auto fingerprint = [&options](const Reader<Batch>& batches) {
    const Position position = batches.open({.threads = 1}).position();
    options.probes += position.probes;
    return fmt::format("{:016x}", position.data);
  };
  options.changeable["patience"] = std::to_string(flags.patience);
  options.settings["the model"] = flags.model;
  options.settings["the number of samples"] = std::to_string(job.samples);
  options.settings["the training data's hash"] = fingerprint(job.train);
  if (job.test) options.settings["the test data's hash"] = fingerprint(*job.test);
  for (const auto& [name, text] : job.depends_on)
    options.settings[name + "'s hash"] = fmt::format("{:016x}", detail::key_of(text, 0).low);
  return options;
}

/// These include some that a resumed run may change, but that decide when ranks wait for each other.
void expect_settings_of_first_rank(std::map<std::string, std::string> settings, const Training& flags,
                                   const Common& common) {
  settings.insert({{"passes", std::to_string(flags.passes)},
                   {"preset", flags.preset.empty() ? "unset" : flags.preset},
                   {"test-period", std::to_string(flags.test_period)},
                   {"on-error", common.on_error}});
  std::string text(1, '\n');
  for (const auto& [name, value] : settings) text += fmt::format("{} is {}\n", name, value);
  const std::string first = common.ranks.broadcast(text);
  if (first == text) return;
  const std::size_t start = text.rfind('\n', std::ranges::mismatch(text, first).in1 - text.begin() - 1) + 1;
  const auto line = [start](const std::string& lines) {
    return lines.substr(start, lines.find('\n', start) - start);
  };
  throw Error(fmt::format("here {}, but on rank 0 {}", line(text), line(first)),
              "every rank needs the same flags and files");
}

std::uint64_t total_of(std::uint64_t own, const Ranks& ranks) {
  std::uint64_t total = 0;
  for (const std::string& part : ranks.gather(std::to_string(own))) total += std::stoull(part);
  return total;
}

void save_settings(const Training& flags) {
  const std::string heading = "# millstream train writes this file anew each time it starts.\n";
  const std::string path = std::filesystem::path(flags.out) / "settings.toml";
  if (std::filesystem::exists(path) && !detail::read_file(path, 1U << 20U).starts_with(heading))
    throw Error(path + " already exists, and was not written by a run", "give it another name");
  detail::replace_file(path, heading + flags.settings_toml);
}

Pictures first_pictures(const Reader<Batch>& batches, OpenOptions open) {
  open.on_skip = [](const Error&) {};  // Training has met them.
  Pictures pictures;
  for (const Batch& batch : batches.open(open)) {
    if (!has_pictures(batch.host()) || pictures.size() == Subject::most_pictures) break;
    add_pictures(batch.host(), Subject::most_pictures, pictures);
  }
  return pictures;
}

RunFolder begin_run(const Job& job, const Training& flags, const RunFolderOptions& run, Trainer& trainer,
                    int ranks) {
  if (const std::filesystem::path latest = RunFolder::latest(flags.out);
      !flags.resume && detail::kind_of(latest) == FileKind::file) {
    throw Error(latest.native() + " already exists",
                "add --resume to continue that run, choose another --out, or delete the folder");
  }
  if (!flags.init.empty() && !has_begun(flags)) start_from(flags, job);

  expect_writable(flags.profile);
  // Nothing is written until every flag has proved sound.
  RunFolder folder(trainer, run);
  save_settings(flags);
  if (job.announce) job.announce(trainer);
  if (flags.stats_period > 0) log_lines(initialization_report(job.network));
  log(fmt::format("Training {} on {} samples, on {}{}.", flags.model, job.samples,
                  to_string(job.network.scope().device()),
                  ranks > 1 ? fmt::format(", as the first of {} ranks", ranks) : ""));
  if (trainer.updates() > 0) log(fmt::format("Resuming after update {}.", trainer.updates()));
  return folder;
}

/// On as many ranks, since batch norm and dropout depend on their number.
std::string command_that_continues(const Training& flags, const Ranks& ranks, bool skipping = false) {
  return fmt::format("{}{} train {} --out {} --resume{}", launcher_of(ranks),
                     for_a_shell(program_invocation_name), flags.model, for_a_shell(flags.out),
                     skipping ? " --on-error skip" : "");
}

/// Saves the last finished update, and then passes on the exception that is being handled. The first rank
/// speaks for all, and ends them.
[[noreturn]] void save_and_rethrow(const Training& flags, const Common& common, const Trainer& trainer,
                                   RunFolder* folder) {
  if (folder != nullptr && trainer.updates() > 0) {
    try {
      if (trainer.updates() > folder->saved_updates()) folder->save();
      log(fmt::format("Saved after update {}.", trainer.updates()));
    } catch (const std::exception& error) {
      log(fmt::format("warning: the updates after {} could not be saved: {}", folder->saved_updates(),
                      error.what()));
    }
  }
  const auto advised = [&](const Error& error) {
    const bool skipping = common.could_skip(error);
    const std::string way = skipping ? "to go on without such samples" : "to go on";
    return Error({error.file(), error.line()}, error.stage(), error.cause(),
                 fmt::format("{}{}{}: {}", error.hint(), error.hint().empty() ? "" : "; ", way,
                             command_that_continues(flags, common.ranks, skipping)));
  };
  try {
    throw;
  } catch (const RankFailure& error) {
    if (folder == nullptr) common.ranks.broadcast("");  // This waits for the end.
    throw RankFailure(error.rank(), advised(error));
  } catch (const Error& error) {
    throw advised(error);
  }
}

}  // namespace

std::int64_t batches_per_pass(const Job& job, const Training& flags) {
  return job.batches.value_or((job.samples + flags.batch_size - 1) / flags.batch_size);
}

std::uint64_t survey(const Reader<Batch>& batches, const std::string& file, const Common& common,
                     const std::function<void(const Batch&)>& look) {
  expect_rereadable(file);
  OpenOptions open = common.open();
  open.on_skip = [](const Error&) {};  // They will be met again.
  open.share = common.ranks.share();
  auto run = batches.open(open);
  for (const Batch& batch : run) {
    if (look && batch.size() > 0) look(batch);
  }
  const Profile read = run.profile();
  if (read.samples + read.skipped == 0) throw Error({file}, {}, "the file has no sample");
  return read.samples + read.skipped;
}

Report train(const Job& job, const Training& flags, const Common& common) {
  const RunFolderOptions run = run_options(job, flags);
  expect_settings_of_first_rank(run.settings, flags, common);
  Trainer trainer(job.network, trainer_options(job, flags, common.ranks));
  catch_interruptions();
  // The other ranks get the weights and the state from this one.
  std::optional<RunFolder> folder;
  const std::string skip_list = common.quarantine.empty() ? flags.out + "/quarantine.txt" : common.quarantine;
  if (!has_begun(flags)) expect_replaceable(common.own_file(skip_list), outputs::quarantine);
  if (common.leads()) folder.emplace(begin_run(job, flags, run, trainer, common.ranks.count()));

  const std::uint64_t samples_before = trainer.samples();
  OpenOptions open = common.open();
  open.on_skip = quarantine(common.own_file(skip_list));
  Profile input;
  std::vector<std::string> skips;
  Ending ending;
  try {
    Supervisor supervisor(job, flags, open, trainer, common.ranks, folder ? &*folder : nullptr);
    OpenOptions profiled = open;
    profiled.timeline = flags.profile.wanted();
    note_first_skips(profiled, skips);
    input = trainer.train(job.train, flags.passes, profiled, std::ref(supervisor));
    ending = supervisor.finish();
  } catch (const Diverged&) {
    throw;  // Such weights must not take the place of the last good ones.
  } catch (...) {
    save_and_rethrow(flags, common, trainer, folder ? &*folder : nullptr);
  }

  input.skipped = total_of(input.skipped, common.ranks);
  const auto& [checkpoint, weights, scores] = ending.choice;
  Report report;
  report.add("checkpoint", checkpoint.native()).add_digest("weights_digest", weights);
  report.add("updates", trainer.updates()).add("passes", trainer.pass());
  if (scores) {
    report.add("scored_on", job.test ? "test" : "train").add_scores(*scores);
    report.add("left_out", trainer.last_pass().left_out).add("skipped", input.skipped);
    if (job.test) report.add("test_skipped", scores->skipped);
  } else {
    report.fail(Error(fmt::format("interrupted, and saved after update {}", trainer.updates()),
                      "to go on: " + command_that_continues(flags, common.ranks)));
  }
  warn_of_quarantine(input.skipped + (scores ? scores->skipped : 0),
                     skip_list + (common.ranks.count() > 1 ? "*" : ""));
  if (input.seconds > 0) report_pace(input, trainer.samples() - samples_before, report);
  report.add("save_seconds", ending.save_seconds).add("save_share", ending.save_share);
  if (common.leads() && flags.profile.wanted()) {
    save_profile(flags.profile, {"Training " + flags.model, flags.out, input, first_pictures(job.train, open),
                                 RunFolder::metrics(flags.out), common.invocation, skips});
  }
  return report;
}

}  // namespace millstream::command
