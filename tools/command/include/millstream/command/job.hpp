#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "millstream/command/report.hpp"
#include "millstream/command/training.hpp"
#include "millstream/trainer/trainer.hpp"

namespace millstream::command {

/// What `train` needs to know of a model and its data.
struct Job {
  Network& network;
  Evaluator evaluator;
  std::function<void(Checkpoint&)> describe;
  Reader<Batch> train;
  std::optional<Reader<Batch>> test;
  std::uint64_t samples = 0;            ///< In a pass.
  std::optional<std::int64_t> batches;  ///< Likewise, if more than the last may be short.

  /// Texts that decide the run, besides its flags and data, by what a message calls them.
  std::map<std::string, std::string> depends_on;
  /// Where the names of the checkpoints that the paddle preset keeps start. By default, DIR/params_pass_.
  std::string archive;
  /// Called once the run has its folder.
  std::function<void(const Trainer&)> announce;
  /// For a model whose loss may leave samples out.
  std::function<std::string(const Scores&)> left_out_warning;
  /// Stands in for the file that --init names.
  std::optional<Checkpoint> start;
  /// What to say if the weights to start from do not fit.
  std::string misfit_hint;
  /// Whether an untrained network costs what guessing does, which no sound run goes far above.
  bool starts_at_chance = true;
  /// The metric that the best checkpoint has the most of on the test data. Without one, it has the lowest
  /// cost.
  std::string score;
  /// The number of batches differs from pass to pass, so the cosine schedule counts samples.
  bool uneven_passes = false;
};

/// `task` derives from `Task`, and must outlive the job.
template <class T>
Job job_for(T& task, Reader<Batch> train) {
  return {task.network(), task.evaluator(), [&task](Checkpoint& checkpoint) { task.describe(checkpoint); },
          std::move(train)};
}  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of functions in an aggregate.

std::int64_t batches_per_pass(const Job& job, const Training& flags);

/// Reads one pass, so that a bad sample stops a command before its real work. Counts skipped samples too, and
/// throws an Error that names `file` if there is none. `look` sees this rank's share of each batch.
std::uint64_t survey(const Reader<Batch>& batches, const std::string& file, const Common& common,
                     const std::function<void(const Batch&)>& look = {});

/// Runs or resumes the job in its folder, with the logs, tests and checkpoints that the flags ask for.
Report train(const Job& job, const Training& flags, const Common& common);

}  // namespace millstream::command
