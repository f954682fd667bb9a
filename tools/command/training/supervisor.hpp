#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "millstream/command/job.hpp"
#include "millstream/trainer/run_folder.hpp"
#include "output/narrator.hpp"

namespace millstream::command {

/// Logs, tests and saves as the trainer's events come. Every rank tests; only the one with a folder does the
/// rest.
class Supervisor {
 public:
  Supervisor(const Job& job, const Training& flags, const OpenOptions& open, Trainer& trainer, Ranks ranks,
             RunFolder* folder);

  void operator()(const Event& event);
  /// Once training has returned, gives the scores of the final weights: on the test data, if there is any.
  /// Gives nothing if the run was stopped.
  std::optional<Scores> finish();

 private:
  using Clock = std::chrono::steady_clock;

  void catch_up();
  void after_batch(Moment now, const Scores& scores);
  void after_pass(Moment now, const Scores& scores);
  void conclude(Moment now);
  std::optional<Scores> test(const Reader<Batch>& batches);
  void leave_note(std::optional<Moment> unconcluded);
  void save(std::optional<double> cost = {}, const std::string& label = {});
  void warn_of_left_out(Moment now, const Scores& scores);

  const Job& job_;
  const Training& flags_;
  const OpenOptions& open_;
  Trainer& trainer_;
  Ranks ranks_;
  RunFolder* folder_;
  std::unique_ptr<Narrator> narrator_;
  std::optional<Moment> unconcluded_;
  std::optional<Scores> tested_;
  Clock::time_point saved_at_ = Clock::now();
  bool stopped_ = false;
};

}  // namespace millstream::command
