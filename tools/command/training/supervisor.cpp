#include "supervisor.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <sstream>

#include "interruption.hpp"
#include "millstream/trainer/diagnostics.hpp"
#include "paddle/narrator.hpp"

namespace millstream::command {

Supervisor::Supervisor(const Job& job, const Training& flags, const OpenOptions& open, Trainer& trainer,
                       Ranks ranks, RunFolder* folder)
    : job_(job),
      flags_(flags),
      open_(open),
      trainer_(trainer),
      ranks_(std::move(ranks)),
      folder_(folder),
      narrator_(flags.as_paddle() ? paddle_narrator(flags, trainer)
                                  : own_narrator(flags, trainer, job.samples)) {
  std::istringstream note(ranks_.broadcast(folder != nullptr ? folder->note : ""));
  if (Moment moment; note >> moment.pass >> moment.batch >> moment.ends_pass) unconcluded_ = moment;
  stalled_ = !unconcluded_ && ranks_.any(is_out_of_patience());
}

void Supervisor::operator()(const Event& event) {
  // Not before this do all ranks have the weights.
  if (std::holds_alternative<BeginPass>(event)) catch_up();
  if (const auto* batch = std::get_if<EndIteration>(&event))
    after_batch({batch->pass, batch->batch}, batch->scores);
  if (const auto* end = std::get_if<EndPass>(&event))
    after_pass({end->pass, batches_per_pass(job_, flags_) - 1, true}, end->scores);
  if (stopped_ || stalled_) trainer_.stop();
}

/// Does the test and the save that an earlier process of this run was stopped in, if any.
void Supervisor::catch_up() {
  if (unconcluded_ && !stopped_) conclude(*unconcluded_);
}

Ending Supervisor::finish() {
  catch_up();
  if (folder_ != nullptr && stalled_ && trainer_.pass() < flags_.passes) {
    narrator_->say(fmt::format("Stopped after pass {}, since the test no longer improves (--patience {}).",
                               trainer_.pass(), flags_.patience));
  }
  const double save_share = saving_ / (Clock::now() - started_at_);
  return {choose(), saving_.count(), save_share};
}

Choice Supervisor::choose() {
  const auto latest = [this](const std::optional<Scores>& scores) {
    return Choice{RunFolder::latest(flags_.out), weights_digest(trainer_.checkpoint_view()), scores};
  };
  if (stopped_) return latest(std::nullopt);
  if (!job_.test) return latest(trainer_.last_pass());
  // The folder has no best checkpoint if the run was resumed from a copy of a later one.
  if (!ranks_.any(folder_ != nullptr && exists(RunFolder::best(flags_.out))))
    return latest(tested_ ? tested_ : test(*job_.test));
  if (folder_ == nullptr) return latest(Scores());  // Only the first rank's result is shown.
  return best_ ? *best_ : test_stored_best(*job_.test);
}

/// An earlier process of the run has saved it.
Choice Supervisor::test_stored_best(const Reader<Batch>& batches) {
  const Checkpoint last(job_.network);
  Checkpoint::load(RunFolder::best(flags_.out)).restore(job_.network);
  Choice choice{RunFolder::best(flags_.out), weights_digest(job_.network),
                millstream::test(job_.network, batches, job_.evaluator, open_)};
  last.restore(job_.network);
  return choice;
}

void Supervisor::after_batch(Moment now, const Scores& scores) {
  if (folder_ != nullptr) {
    narrator_->tell_training(now, scores);
    if (narrator_->is_due(flags_.log_period, now)) folder_->record("batch", now.pass, scores);
    if (narrator_->is_due(flags_.stats_period, now)) narrator_->say(parameter_statistics(job_.network));
  }
  conclude(now);
}

void Supervisor::after_pass(Moment now, const Scores& scores) {
  if (folder_ != nullptr) {
    warn_of_left_out(now, scores);
    narrator_->tell_training(now, scores);
    folder_->record("train", now.pass, scores);
  }
  conclude(now);
}

/// Tests and saves, if those are due. A checkpoint from the middle of the test says so, and resuming from it
/// starts here again.
void Supervisor::conclude(Moment now) {
  Grade grade{now.ends_pass ? trainer_.last_pass().cost() : std::nullopt};
  if (job_.test && (now.ends_pass || narrator_->is_due(flags_.test_period, now))) {
    leave_note(now);
    tested_ = test(*job_.test);
    if (!tested_) return save({});
    const Scores& scores = *tested_;
    grade = grade_of(scores);
    if (folder_ != nullptr) {
      warn_of_left_out(now, scores);
      narrator_->tell_test(now, scores);
      folder_->record("test", now.pass, scores);
    }
  }
  leave_note(std::nullopt);
  const bool is_best = folder_ != nullptr && job_.test && folder_->would_be_best(grade.cost, grade.score);
  if (now.ends_pass) stalled_ = ranks_.any(!is_best && is_out_of_patience());
  const bool ends_run = now.ends_pass && (stalled_ || now.pass + 1 == flags_.passes);
  stopped_ = ranks_.any(interrupted()) && !ends_run;
  // The pass's reader is gone, and what it freed should not add to the checkpoint's memory.
  if (now.ends_pass) malloc_trim(0);

  if (folder_ != nullptr) save_if_due(now, grade, is_best, ends_run);
}

void Supervisor::save_if_due(Moment now, const Grade& grade, bool is_best, bool ends_run) {
  if (trainer_.may_be_diverging() && !stopped_ && !ends_run) return;
  const std::chrono::duration<double, std::ratio<60>> unsaved = Clock::now() - saved_at_;
  if (now.ends_pass ? ends_run || !is_too_soon_to_save() : narrator_->is_due(flags_.save_every, now)) {
    save(grade, narrator_->label(now, job_.test ? grade.cost : std::nullopt));
  } else if (stopped_ || is_best || (flags_.save_minutes > 0 && unsaved.count() >= flags_.save_minutes)) {
    save(grade);
  } else {
    return;
  }
  if (is_best) best_ = {RunFolder::best(flags_.out), weights_digest(trainer_.checkpoint_view()), tested_};
}

Supervisor::Grade Supervisor::grade_of(const Scores& tested) const {
  const std::map<std::string, double> metrics = tested.metrics.values();
  const auto score = metrics.find(job_.score);
  return {tested.cost(), score != metrics.end() ? std::optional(score->second) : std::nullopt};
}

/// Only the first rank knows. A run that may be diverging goes on, so that it fails if it is.
bool Supervisor::is_out_of_patience() const {
  return folder_ != nullptr && job_.test && flags_.patience > 0 &&
         folder_->passes_since_best() >= flags_.patience && !trainer_.may_be_diverging();
}

/// A large network with short passes is not saved after each of them, unless the preset archives them all.
bool Supervisor::is_too_soon_to_save() const {
  constexpr std::int64_t many_weights = 5'000'000;
  std::int64_t weights = 0;
  for (const Parameter& parameter : job_.network.parameters()) weights += size_of(parameter.shape);
  return weights > many_weights && !flags_.as_paddle() && Clock::now() - saved_at_ < 50 * last_save_;
}

/// Gives nothing if it was interrupted.
std::optional<Scores> Supervisor::test(const Reader<Batch>& batches) {
  try {
    return trainer_.test(batches, open_, expect_no_interruption);
  } catch (const Diverged&) {
    throw;
  } catch (const Error&) {
    stopped_ = ranks_.any(interrupted());
    if (!stopped_) throw;
  }
  return std::nullopt;
}

void Supervisor::leave_note(std::optional<Moment> unconcluded) {
  unconcluded_ = unconcluded;
  if (folder_ == nullptr) return;
  folder_->note =
      unconcluded ? fmt::format("{} {} {:d}", unconcluded->pass, unconcluded->batch, unconcluded->ends_pass)
                  : "";
}

void Supervisor::save(const Grade& grade, const std::string& label) {
  const Clock::time_point start = Clock::now();
  if (folder_ != nullptr) folder_->save(grade.cost, label, grade.score);
  saved_at_ = Clock::now();
  last_save_ = saved_at_ - start;
  saving_ += last_save_;
}

void Supervisor::warn_of_left_out(Moment now, const Scores& scores) {
  if (now.pass == 0 && now.ends_pass && scores.left_out > 0 && job_.left_out_warning)
    narrator_->say(job_.left_out_warning(scores));
}

}  // namespace millstream::command
