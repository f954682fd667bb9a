#include "millstream/trainer/run_folder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "checkpoint/json.hpp"
#include "event_files.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/folder_lock.hpp"
#include "millstream/pipeline/detail/probes.hpp"

namespace millstream {
namespace {

namespace fs = std::filesystem;
using detail::Json;
using Settings = std::map<std::string, std::string>;

constexpr const char* run_member = "millstream.run.json";

/// The files named `prefix`, then something with a digit, then `suffix`, in order.
std::set<fs::path> files_like(const fs::path& prefix, std::string_view suffix) {
  std::set<fs::path> files;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(fs::absolute(prefix).parent_path(), absent)) {
    const std::string name = entry.path().filename();
    const std::string start = prefix.filename();
    if (name.starts_with(start) && name.ends_with(suffix) &&
        name.find_first_of("0123456789", start.size()) == start.size())
      files.insert(prefix.parent_path() / name);
  }
  return files;
}

void expect_same_settings(const Checkpoint& checkpoint, Settings stored, Settings wanted) {
  for (const auto& setting : stored) wanted.try_emplace(setting.first, "unset");
  std::vector<std::string> changes;
  for (const auto& [name, value] : wanted) {
    const std::string& before = stored.try_emplace(name, "unset").first->second;
    if (before != value) changes.push_back(fmt::format("{} was {}, and is now {}", name, before, value));
  }
  if (changes.empty()) return;
  throw Error({checkpoint.file()}, {},
              fmt::format("these settings would change the run: {}", fmt::join(changes, "; ")),
              "resume with the run's own settings, or start a new run from its weights");
}

bool holds(const fs::path& path, const std::string& bytes) {
  std::error_code absent;
  return fs::file_size(path, absent) == bytes.size() && detail::read_file(path, bytes.size()) == bytes;
}

Checkpoint load_latest(const fs::path& path) try {
  return Checkpoint::load(path);
} catch (const Error& error) {
  throw Error({error.file()}, {}, error.cause(),
              "to go on from an earlier checkpoint, copy it to " + path.native());
}

void read_record(const Checkpoint& checkpoint, const std::function<void(const Json&)>& read) {
  if (!checkpoint.contains(run_member))
    throw Error({checkpoint.file()}, {}, "the checkpoint was not saved by a run that can be resumed",
                "its weights can start a new run");
  try {
    read(Json::parse(checkpoint[run_member]));
  } catch (const Json::exception& error) {
    throw Error({checkpoint.file()}, {}, std::string("the run's record is damaged: ") + error.what());
  }
}

}  // namespace

Settings RunFolder::settings(const fs::path& folder) {
  Settings stored;
  read_record(load_latest(latest(folder)), [&](const Json& run) {
    run.at("settings").get_to(stored);
    stored.merge(run.value("changeable", Settings()));
  });
  return stored;
}

RunFolder::RunFolder(Trainer& trainer, RunFolderOptions options)
    : trainer_(&trainer),
      options_(std::move(options)),
      lock_(std::make_shared<detail::FolderLock>(options_.folder)) {
  detail::require(options_.keep >= 0, "the number of checkpoints to keep must not be negative");
  const fs::path& folder = options_.folder;
  if (options_.resume && fs::exists(latest(folder))) {
    resume();
  } else {
    refuse_to_start_over();
  }
  lock_->claim();

  if (const fs::path metrics = RunFolder::metrics(folder); fs::exists(metrics)) {
    metrics_bytes_ = std::min<std::uint64_t>(metrics_bytes_, fs::file_size(metrics));
    fs::resize_file(metrics, metrics_bytes_);
  } else {
    metrics_bytes_ = 0;
  }
  events_ = std::make_shared<detail::EventFiles>(folder, metrics(folder));
  // What a killed process was writing.
  for (const fs::path& prefix : {folder / "latest.tar.gz.", folder / "best.tar.gz.",
                                 folder / "settings.toml.", folder / "step_", fs::path(options_.archive)}) {
    if (prefix.empty()) continue;
    for (const fs::path& file : files_like(prefix, ".tmp")) fs::remove(file);
  }
}

void RunFolder::refuse_to_start_over() const {
  const fs::path& folder = options_.folder;
  if (fs::exists(latest(folder)))
    throw Error(latest(folder).native() + " already exists",
                "resume that run, choose another folder, or delete it");

  // Our own are left from a run that ended before its first checkpoint, and may go.
  if (std::string line; std::getline(std::ifstream(metrics(folder)), line) && !line.starts_with(R"({"kind")"))
    throw Error(metrics(folder).native() + " already exists", "choose another folder, or move it");

  std::set<fs::path> others = files_like(folder / "step_", ".tar.gz");
  if (fs::exists(best(folder))) others.insert(best(folder));
  if (!options_.archive.empty()) {
    std::set<fs::path> archived = files_like(options_.archive, ".tar.gz");
    // An archive is written first, so this run may have been killed with one of those and nothing else.
    if (options_.resume && archived.size() == 1 && Checkpoint::load(*archived.begin()).contains(run_member))
      archived.clear();
    others.merge(archived);
  }
  if (others.empty()) return;
  throw Error(others.rbegin()->native() + " already exists",
              fmt::format("choose another folder, or copy it to {} and resume", latest(folder).native()));
}

void RunFolder::resume() {
  const fs::path path = latest(options_.folder);
  const Checkpoint checkpoint = load_latest(path);
  constexpr std::int64_t unknown_pass = INT64_MAX;
  bool is_best = false;
  read_record(checkpoint, [&](const Json& run) {
    expect_same_settings(checkpoint, run.at("settings"), options_.settings);
    if (detail::files_were_replaced(run.value("probes", ""), options_.probes))
      throw Error({path.native()}, {}, "the files that the run's data lists have been replaced by others",
                  "put them back, or start a new run from its weights");
    if (const Json& cost = run.at("best_cost"); !cost.is_null()) {
      best_ = Best{.cost = cost.get<double>(), .pass = run.value("best_pass", unknown_pass)};
      if (run.contains("best_score")) best_->score = run.at("best_score").get<double>();
    }
    uses_scores_ = run.value("uses_scores", false);
    is_best = run.at("is_best");
    metrics_bytes_ = run.at("metrics_bytes");
    note = run.value("note", "");
  });
  trainer_->resume(checkpoint);
  if (best_) best_->pass = std::min(best_->pass, trainer_->passes_begun());
  saved_updates_ = trainer_->updates();
  lock_->claim();
  // The process may have ended before it made the copies. Those that are there should need no room.
  copy_latest(detail::read_file(path, SIZE_MAX), is_best, true);
}

void RunFolder::record(const std::string& kind, std::int64_t pass, const Scores& scores) {
  Json line{{"kind", kind}, {"pass", pass}, {"step", trainer_->updates()}, {"samples", trainer_->samples()}};
  if (const auto cost = scores.cost()) line["cost"] = *cost;
  for (const auto& [name, value] : scores.metrics.values()) line[name] = value;
  const std::string text = detail::json_text(line);

  lock_->claim();
  const fs::path path = metrics(options_.folder);
  if (!(std::ofstream(path, std::ios::app) << text << std::flush)) detail::throw_file_error(path.native());
  metrics_bytes_ += text.size();
  events_->add(line);
}

bool RunFolder::would_be_best(std::optional<double> cost, std::optional<double> score) const {
  if (!cost || !best_) return cost.has_value();
  if (uses_scores_ && score && best_->score && *score != *best_->score) return *score > *best_->score;
  return *cost < best_->cost;
}

void RunFolder::save(std::optional<double> cost, const std::string& label, std::optional<double> score) {
  const bool is_best = would_be_best(cost, score);
  const std::optional<Best> leader = cost && is_best ? Best{*cost, score, trainer_->passes_begun()} : best_;
  Json run{{"settings", options_.settings},
           {"changeable", options_.changeable},
           {"probes", options_.probes},
           {"metrics_bytes", metrics_bytes_},
           {"note", note},
           {"uses_scores", uses_scores_},
           {"is_best", is_best},
           {"best_cost", leader ? Json(leader->cost) : Json()}};
  if (leader) run["best_pass"] = leader->pass;
  if (leader && leader->score) run["best_score"] = *leader->score;

  Checkpoint checkpoint = trainer_->checkpoint_view();
  if (options_.describe) options_.describe(checkpoint);
  checkpoint.set(run_member, detail::json_text(run, 2));
  const std::string bytes = std::move(checkpoint).bytes();

  lock_->claim();
  if (!options_.archive.empty() && !label.empty())
    detail::replace_file(options_.archive + label + ".tar.gz", bytes);
  detail::replace_file(latest(options_.folder), bytes);
  best_ = leader;
  saved_updates_ = trainer_->updates();
  copy_latest(bytes, is_best, false);
}

void RunFolder::copy_latest(const std::string& bytes, bool is_best, bool may_exist) const {
  const fs::path& folder = options_.folder;
  const auto write_copy = [&](const fs::path& path) {
    if (!may_exist || !holds(path, bytes)) detail::replace_file(path, bytes);
  };
  if (is_best) write_copy(best(folder));
  const fs::path newest = folder / fmt::format("step_{:09}.tar.gz", trainer_->updates());
  if (options_.keep > 0) write_copy(newest);

  // Later ones, left from before the run was set back, do not count.
  std::set<fs::path> steps = files_like(folder / "step_", ".tar.gz");
  std::erase_if(steps, [&](const fs::path& step) {
    return step > newest || step.native().size() != newest.native().size();
  });
  for (; std::ssize(steps) > options_.keep; steps.erase(steps.begin())) fs::remove(*steps.begin());
}

}  // namespace millstream
