#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "millstream/trainer/trainer.hpp"

namespace millstream {
namespace detail {
class EventFiles;
class FolderLock;
}  // namespace detail

/// Where a `RunFolder` keeps a run, and what it saves with each checkpoint.
struct RunFolderOptions {
  std::filesystem::path folder;
  /// Continues the run in the folder, if there is one. Without this option, a folder that holds a run is
  /// refused.
  bool resume = false;
  /// The settings that decide the run's result, keyed by name. Checkpoints store them, and a run cannot be
  /// resumed with different ones.
  std::map<std::string, std::string> settings;
  /// Adds to each checkpoint what the model needs besides its weights, as `Ocr::describe` does.
  std::function<void(Checkpoint&)> describe;
  int keep = 3;  ///< How many of the newest checkpoints are kept, as `step_<updates>.tar.gz`.
  /// A path prefix. If it is not empty, a save with a label is also kept for good, as
  /// `<archive><label>.tar.gz`.
  std::string archive;
  /// The `Position::probes` of the run's readers, which are fingerprints of some of the data's files. A run
  /// cannot be resumed if they show that those files have been replaced.
  std::string probes;
  /// Settings that checkpoints also store, but that a resumed run may change.
  std::map<std::string, std::string> changeable;
};

/// Keeps the files of one training run: `latest.tar.gz`, `best.tar.gz`, the last few checkpoints,
/// `metrics.jsonl` and TensorBoard's event files. The process may be killed at any moment, and the run
/// resumed. Only one `RunFolder` may be open on a folder at a time.
///
///     RunFolder folder(trainer, {.folder = "run", .resume = true});
///     trainer.train(batches, 10, {}, [&](const Event& event) {
///       if (const auto* end = std::get_if<EndPass>(&event)) folder.save(end->scores.cost());
///     });
class RunFolder {
 public:
  /// Opens the folder and, if `options.resume` is set, restores `trainer` from the latest checkpoint. The
  /// trainer must outlive this object. If this throws an Error, the run in the folder is as it was.
  RunFolder(Trainer& trainer, RunFolderOptions options);

  /// The path of a run's newest checkpoint.
  static std::filesystem::path latest(const std::filesystem::path& folder) {
    return folder / "latest.tar.gz";
  }

  /// The path of a run's best checkpoint.
  static std::filesystem::path best(const std::filesystem::path& folder) { return folder / "best.tar.gz"; }

  /// The path of a run's scores, which are JSON Lines.
  static std::filesystem::path metrics(const std::filesystem::path& folder) {
    return folder / "metrics.jsonl";
  }

  /// Returns the `settings` and the `changeable` settings of the run in a folder. Throws an Error if the run
  /// has no checkpoint.
  static std::map<std::string, std::string> settings(const std::filesystem::path& folder);

  /// Appends a line to `metrics.jsonl`, and its points to TensorBoard's curves. `kind` says what was scored,
  /// such as "train" or "test". Resuming drops the lines and points that were recorded after the checkpoint.
  void record(const std::string& kind, std::int64_t pass, const Scores& scores);

  /// Whether `save` with this cost and score would replace the best checkpoint. The best has the highest
  /// score. Among equal scores, or without scores, it has the lowest cost. A save without a cost is never the
  /// best.
  bool would_be_best(std::optional<double> cost, std::optional<double> score = {}) const;
  /// Saves the trainer's checkpoint as `latest.tar.gz`, and also as `best.tar.gz` if
  /// `would_be_best(cost, score)`. A `label` names the copy that `RunFolderOptions::archive` keeps.
  void save(std::optional<double> cost = {}, const std::string& label = {}, std::optional<double> score = {});
  /// How many whole passes have followed the best checkpoint, or 0 if there is none.
  std::int64_t passes_since_best() const {
    return best_ && trainer_->pass() > best_->pass ? trainer_->pass() - best_->pass : 0;
  }
  /// How many updates the trainer had made when it was last saved or resumed.
  std::int64_t saved_updates() const { return saved_updates_; }

  /// Text of your own, which is saved with each checkpoint and restored on resuming. It can say what remains
  /// to be done before the next update, such as a test.
  std::string note;

 private:
  struct Best {
    double cost = 0;
    std::optional<double> score;
    std::int64_t pass = 0;
  };

  void refuse_to_start_over() const;
  void resume();
  void copy_latest(const std::string& bytes, bool is_best, bool may_exist) const;

  Trainer* trainer_;
  RunFolderOptions options_;
  std::shared_ptr<detail::FolderLock> lock_;
  std::shared_ptr<detail::EventFiles> events_;
  std::optional<Best> best_;
  bool uses_scores_ = true;  // A run that release 0.1 began goes on by its costs.
  std::uint64_t metrics_bytes_ = 0;
  std::int64_t saved_updates_ = 0;
};

}  // namespace millstream
