#pragma once

#include <memory>
#include <optional>

#include "job.hpp"
#include "millstream/trainer/run_folder.hpp"
#include "narrator.hpp"

namespace millstream::command {

/// Logs, tests and saves as the trainer's events come. Every rank tests; only the one with a folder does the
/// rest.
class Supervisor {
 public:
  Supervisor(const Job& job, const Training& flags, const OpenOptions& open, Trainer& trainer, Ranks ranks,
             RunFolder* folder);

  void operator()(const Event& event);

  bool stopped() const { return stopped_; }
  /// Of the final weights: on the test data, if there is any.
  Scores final_scores() const;

 private:
  void after_batch(Moment now, const Scores& scores);
  void after_pass(Moment now, const Scores& scores);
  std::optional<double> test(Moment now);
  void warn_of_left_out(Moment now, const Scores& scores);

  const Job& job_;
  const Training& flags_;
  const OpenOptions& open_;
  Trainer& trainer_;
  Ranks ranks_;
  RunFolder* folder_;
  std::unique_ptr<Narrator> narrator_;
  std::optional<Scores> tested_;
  bool stopped_ = false;
};

}  // namespace millstream::command
