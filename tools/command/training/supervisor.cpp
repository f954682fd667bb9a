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
      narrator_(flags.preset.empty() ? own_narrator(flags, trainer, job.samples)
                                     : paddle_narrator(flags, trainer)) {
  std::istringstream note(ranks_.broadcast(folder != nullptr ? folder->note : ""));
  if (Moment moment; note >> moment.pass >> moment.batch >> moment.ends_pass) unconcluded_ = moment;
}

void Supervisor::operator()(const Event& event) {
  // Not before this do all ranks have the weights.
  if (std::holds_alternative<BeginPass>(event)) catch_up();
  if (const auto* batch = std::get_if<EndIteration>(&event))
    after_batch({batch->pass, batch->batch}, batch->scores);
  if (const auto* end = std::get_if<EndPass>(&event))
    after_pass({end->pass, batches_per_pass(job_, flags_) - 1, true}, end->scores);
  if (stopped_) trainer_.stop();
}

/// Does the test and the save that an earlier process of this run was stopped in, if any.
void Supervisor::catch_up() {
  if (unconcluded_ && !stopped_) conclude(*unconcluded_);
}

std::optional<Scores> Supervisor::finish() {
  catch_up();
  if (stopped_) return std::nullopt;
  if (!job_.test) return trainer_.last_pass();
  return tested_ ? tested_ : test(*job_.test);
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
  std::optional<double> cost = now.ends_pass ? trainer_.last_pass().cost() : std::nullopt;
  if (job_.test && (now.ends_pass || narrator_->is_due(flags_.test_period, now))) {
    leave_note(now);
    tested_ = test(*job_.test);
    if (!tested_) return save();
    const Scores& scores = *tested_;
    cost = scores.cost();
    if (folder_ != nullptr) {
      warn_of_left_out(now, scores);
      narrator_->tell_test(now, scores);
      folder_->record("test", now.pass, scores);
    }
  }
  leave_note(std::nullopt);
  const bool ends_run = now.ends_pass && now.pass + 1 == flags_.passes;
  stopped_ = ranks_.any(interrupted()) && !ends_run;
  // The pass's reader is gone, and what it freed should not add to the checkpoint's memory.
  if (now.ends_pass) malloc_trim(0);

  if (folder_ == nullptr || (trainer_.may_be_diverging() && !stopped_ && !ends_run)) return;
  const std::chrono::duration<double, std::ratio<60>> unsaved = Clock::now() - saved_at_;
  if (now.ends_pass || narrator_->is_due(flags_.save_every, now)) {
    save(cost, narrator_->label(now, job_.test ? cost : std::nullopt));
  } else if (stopped_ || folder_->would_be_best(cost) ||
             (flags_.save_minutes > 0 && unsaved.count() >= flags_.save_minutes)) {
    save(cost);
  }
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

void Supervisor::save(std::optional<double> cost, const std::string& label) {
  if (folder_ != nullptr) folder_->save(cost, label);
  saved_at_ = Clock::now();
}

void Supervisor::warn_of_left_out(Moment now, const Scores& scores) {
  if (now.pass == 0 && now.ends_pass && scores.left_out > 0 && job_.left_out_warning)
    narrator_->say(job_.left_out_warning(scores));
}

}  // namespace millstream::command
