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

struct RunFolderOptions {
  std::filesystem::path folder;
  /// Continues the run in the folder, if there is one. Without this, such a folder is refused.
  bool resume = false;
  /// Whatever decides the run's result, by name. A run is resumed only with the same.
  std::map<std::string, std::string> settings;
  /// Adds what the model needs besides its weights.
  std::function<void(Checkpoint&)> describe;
  int keep = 3;  ///< How many of the newest checkpoints stay, as step_<updates>.tar.gz.
  /// If not empty, a save with a label also stays for good, as <archive><label>.tar.gz.
  std::string archive;
  /// The `probes` of the data's positions. A run is not resumed on files that have been replaced.
  std::string probes;
  /// Settings that checkpoints keep too, but that a resumed run may change.
  std::map<std::string, std::string> changeable;
};

/// The files of one training run: latest.tar.gz, best.tar.gz, the last few checkpoints, metrics.jsonl and
/// TensorBoard's event files. The process may be killed at any moment, and the run resumed. Only one may be
/// open on a folder at a time.
class RunFolder {
 public:
  /// Resumes `trainer`, which must outlive it, if asked to. An Error leaves the folder's run as it was.
  RunFolder(Trainer& trainer, RunFolderOptions options);

  static std::filesystem::path latest(const std::filesystem::path& folder) {
    return folder / "latest.tar.gz";
  }

  static std::filesystem::path best(const std::filesystem::path& folder) { return folder / "best.tar.gz"; }

  static std::filesystem::path metrics(const std::filesystem::path& folder) {
    return folder / "metrics.jsonl";
  }

  /// The settings, changeable or not, of the run in a folder, which must have a checkpoint.
  static std::map<std::string, std::string> settings(const std::filesystem::path& folder);

  /// Appends a line to metrics.jsonl, and its points to the curves. Resuming drops those that came after the
  /// checkpoint.
  void record(const std::string& kind, std::int64_t pass, const Scores& scores);

  /// The best checkpoint has the highest `score`. Among equal scores, or without any, it has the lowest
  /// `cost`.
  bool would_be_best(std::optional<double> cost, std::optional<double> score = {}) const;
  void save(std::optional<double> cost = {}, const std::string& label = {}, std::optional<double> score = {});
  /// How many whole passes have followed the best checkpoint, or 0 if there is none.
  std::int64_t passes_since_best() const {
    return best_ && trainer_->pass() > best_->pass ? trainer_->pass() - best_->pass : 0;
  }
  /// The trainer's updates when it was last saved or resumed.
  std::int64_t saved_updates() const { return saved_updates_; }

  /// Any text, which is saved with each checkpoint and comes back on resuming. It can say what remains to be
  /// done before the next update, such as a test.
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
