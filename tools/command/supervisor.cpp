#include "supervisor.hpp"

#include <malloc.h>

#include "interruption.hpp"
#include "millstream/trainer/diagnostics.hpp"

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
                                     : paddle_narrator(flags, trainer, job.model)) {}

void Supervisor::operator()(const Event& event) {
  if (const auto* batch = std::get_if<EndIteration>(&event))
    after_batch({batch->pass, batch->batch}, batch->scores);
  if (const auto* end = std::get_if<EndPass>(&event))
    after_pass({end->pass, batches_per_pass(job_, flags_) - 1, true}, end->scores);
  if (stopped_) trainer_.stop();
}

Scores Supervisor::final_scores() const {
  if (!job_.test) return trainer_.last_pass();
  return tested_ ? *tested_ : trainer_.test(*job_.test, open_);
}

void Supervisor::after_batch(Moment now, const Scores& scores) {
  if (folder_ != nullptr) {
    narrator_->tell_training(now, scores);
    if (narrator_->is_due(flags_.log_period, now)) folder_->record("batch", now.pass, scores);
    if (narrator_->is_due(flags_.stats_period, now))
      narrator_->say(without_last_newline(parameter_statistics(job_.network)));
  }
  const auto cost = narrator_->is_due(flags_.test_period, now) ? test(now) : std::nullopt;
  stopped_ = ranks_.any(interrupted());

  if (folder_ == nullptr) return;
  if (narrator_->is_due(flags_.save_every, now)) {
    folder_->save(cost, narrator_->label(now, cost));
  } else if (stopped_ || folder_->would_be_best(cost)) {
    folder_->save(cost);
  }
}

void Supervisor::after_pass(Moment now, const Scores& scores) {
  if (folder_ != nullptr) {
    warn_of_left_out(now, scores);
    narrator_->tell_training(now, scores);
    folder_->record("train", now.pass, scores);
  }
  const auto cost = test(now);
  // The pass's reader is gone, and what it freed should not add to the checkpoint's memory.
  malloc_trim(0);
  if (folder_ != nullptr) folder_->save(job_.test ? cost : scores.cost(), narrator_->label(now, cost));
  stopped_ = ranks_.any(interrupted()) && now.pass + 1 < flags_.passes;
}

std::optional<double> Supervisor::test(Moment now) {
  if (!job_.test) return std::nullopt;
  const Scores& scores = tested_.emplace(trainer_.test(*job_.test, open_));
  if (folder_ != nullptr) {
    warn_of_left_out(now, scores);
    narrator_->tell_test(now, scores);
    folder_->record("test", now.pass, scores);
  }
  return scores.cost();
}

void Supervisor::warn_of_left_out(Moment now, const Scores& scores) {
  if (now.pass == 0 && now.ends_pass && scores.left_out > 0) narrator_->say(job_.left_out_warning(scores));
}

}  // namespace millstream::command
