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

/// What `train` needs to know about a model and its data. `job_for` fills in the first four fields.
struct Job {
  Network& network;
  Evaluator evaluator;  ///< Computes the metrics of each batch.
  /// Adds to a checkpoint what the model needs, besides its weights, to be loaded again.
  std::function<void(Checkpoint&)> describe;
  Reader<Batch> train;                ///< The training data.
  std::optional<Reader<Batch>> test;  ///< The test data, if `--test` is given.
  std::uint64_t samples = 0;          ///< The number of training samples in a pass, as `survey` returns it.
  /// The number of batches in a pass. It is needed only if a batch other than the last may be short.
  std::optional<std::int64_t> batches;

  /// Texts that must stay the same when the run is resumed, besides its flags and data. Each key is what an
  /// error message calls the text, such as "the dictionary".
  std::map<std::string, std::string> depends_on;
  /// How the paths of the checkpoints that `--preset paddle` keeps start. The default is `params_pass_` in
  /// the run's folder.
  std::string archive;
  /// Is called on rank 0 once the run has its folder, before the first batch.
  std::function<void(const Trainer&)> announce;
  /// Words the warning that the loss has left samples out, for a model whose loss can do so.
  std::function<std::string(const Scores&)> left_out_warning;
  /// The weights to start from, in place of the file that `--init` names.
  std::optional<Checkpoint> start;
  /// The hint of the error when the weights of `--init` do not fit the network.
  std::string misfit_hint;
  /// Whether the untrained network's cost is that of guessing. If so, a run that costs 30 times as much has
  /// diverged.
  bool starts_at_chance = true;
  /// The metric whose highest value on the test data marks the best checkpoint. If it is empty, the lowest
  /// cost does.
  std::string score;
  /// Whether the number of batches differs from pass to pass. If so, the cosine schedule counts samples.
  bool uneven_passes = false;
};

/// Makes the job that trains `task` on `train`. The task derives from `Task`, and must outlive the job.
template <class T>
Job job_for(T& task, Reader<Batch> train) {
  return {task.network(), task.evaluator(), [&task](Checkpoint& checkpoint) { task.describe(checkpoint); },
          std::move(train)};
}  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of functions in an aggregate.

/// Returns `Job::batches`, or else the number of batches that `Job::samples` fill.
std::int64_t batches_per_pass(const Job& job, const Training& flags);

/// Reads one pass, so that a bad sample stops the command before its real work. Returns the number of
/// samples, skipped ones included, and throws an `Error` that names `file` if there are none. `look` is
/// called with this rank's share of each batch.
std::uint64_t survey(const Reader<Batch>& batches, const std::string& file, const Common& common,
                     const std::function<void(const Batch&)>& look = {});

/// Runs or resumes the job in its folder, with the logs, tests and checkpoints that the flags ask for.
Report train(const Job& job, const Training& flags, const Common& common);

}  // namespace millstream::command
