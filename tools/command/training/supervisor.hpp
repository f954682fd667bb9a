#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>

#include "millstream/command/job.hpp"
#include "millstream/trainer/run_folder.hpp"
#include "output/narrator.hpp"

namespace millstream::command {

/// The checkpoint that a run's result names: the best, if the run has finished and has test data, or else the
/// latest.
struct Choice {
  std::filesystem::path checkpoint;
  std::uint64_t digest = 0;
  std::optional<Scores> scores;  ///< On the test data, if there is any. A run that was interrupted has none.
};

struct Ending {
  Choice choice;
  double save_seconds = 0;
  double save_share = 0;  ///< Of the time spent training, testing and saving.
};

/// Logs, tests and saves as the trainer's events come. Every rank tests; only the one with a folder does the
/// rest.
class Supervisor {
 public:
  Supervisor(const Job& job, const Training& flags, const OpenOptions& open, Trainer& trainer, Ranks ranks,
             RunFolder* folder);

  void operator()(const Event& event);
  /// Call this once training has returned.
  Ending finish();

 private:
  using Clock = std::chrono::steady_clock;

  /// What the folder judges a checkpoint by.
  struct Grade {
    std::optional<double> cost;
    std::optional<double> score;
  };

  void catch_up();
  void after_batch(Moment now, const Scores& scores);
  void after_pass(Moment now, const Scores& scores);
  void conclude(Moment now);
  std::optional<Scores> test(const Reader<Batch>& batches);
  void leave_note(std::optional<Moment> unconcluded);
  Grade grade_of(const Scores& tested) const;
  bool is_out_of_patience() const;
  bool is_too_soon_to_save() const;
  void save_if_due(Moment now, const Grade& grade, bool is_best, bool ends_run);
  void save(const Grade& grade, const std::string& label = {});
  Choice choose();
  Choice test_stored_best(const Reader<Batch>& batches);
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
  std::optional<Choice> best_;  // If this process has saved it.
  Clock::time_point started_at_ = Clock::now();
  Clock::time_point saved_at_ = started_at_;
  Clock::duration last_save_{};
  std::chrono::duration<double> saving_{};
  bool stopped_ = false;  // By a signal.
  bool stalled_ = false;  // The test has stopped improving.
};

}  // namespace millstream::command
