#include "settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "flags/settings_file.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/trainer/run_folder.hpp"

namespace millstream::command {
namespace {

constexpr const char* preset_of_every_model = R"(
  schedule = "constant"
  keep = 0
  patience = 0
)";

/// The settings that mean nothing given the others, and what each needs.
std::map<std::string, std::string> idle_settings(Flags& flags, const Training& training) {
  std::map<std::string, std::string> idle;
  if (training.optimizer != "momentum") idle["momentum"] = "--optimizer momentum";
  if (!training.optimizer.starts_with("ada")) idle["epsilon"] = "--optimizer adam or adagrad";
  if (training.schedule == "cosine" || training.schedule == "constant")
    idle["schedule-a"] = idle["schedule-b"] = "--schedule poly, exp, discexp or linear";
  if (training.average == 0) idle["average-window"] = "--average";
  for (const Flag& flag : flags.all()) {
    const std::string& other = flag.idle_without();
    if (!other.empty() && !flags[other].given()) idle[flag.name()] = other;
  }
  return idle;
}

/// Where the preset puts a run that has no --out.
std::vector<Setting> preset_folder(Flags& flags, const PaddleProgram& program, std::vector<Setting> preset) {
  if (program.folder != nullptr) return program.folder(flags);
  std::erase_if(preset, [](const Setting& setting) { return setting.name != "out"; });
  return preset;
}

/// The run's own settings, as TOML. If its checkpoint was copied into a new folder, that holds the ones which
/// decide the run. Before the first checkpoint there is no run, unless nothing else says what to train on.
std::string settings_of_the_run(const Training& training) {
  const std::filesystem::path file = std::filesystem::path(training.out) / "settings.toml";
  if (!has_begun(training))
    return training.train.empty() && exists(file) ? detail::read_file(file, 1U << 20U) : "";
  std::map<std::string, std::string> decisive = RunFolder::settings(training.out);
  if (const auto model = decisive.find("the model");
      model != decisive.end() && model->second != training.model)
    throw Error({training.out}, {},
                fmt::format("the run's model is {}, and not {}", model->second, training.model));
  if (exists(file)) return detail::read_file(file, 1U << 20U);
  std::string text;
  for (const auto& [name, value] : decisive) {
    if (!name.starts_with("the ")) text += setting_line(name, value, false);
  }
  return text;
}

void take_up_the_run(Flags& flags, const Training& training) {
  const Common& common = flags.common();
  // The other ranks may be on machines that lack the folder.
  const std::string text = common.ranks.broadcast(common.leads() ? settings_of_the_run(training) : "");
  std::vector<Setting> stored = parse_settings(text, training.out + "/settings.toml");
  if (flags["--on-error"].given() && common.on_error == "fail")
    std::erase_if(stored, [](const Setting& setting) { return setting.name == "quarantine"; });
  flags.fill_in(stored);
  // A run that names no patience was begun by release 0.1, which never stopped early.
  if (!stored.empty()) flags.fill_in({{"patience", {"0"}, "the run"}});
}

std::set<std::string> names_given(const Flags& flags) {
  std::set<std::string> names;
  for (const Flag& flag : flags.all()) {
    if (flag.given()) names.insert(flag.name());
  }
  return names;
}

/// Returns the names of the settings that the user has chosen.
std::set<std::string> fill_in_settings(Flags& flags, const Training& training) {
  std::set<std::string> chosen = names_given(flags);
  // A file's values for its own optimizer and schedule are no mistake if the command line picks others.
  const bool overrides = chosen.contains("optimizer") || chosen.contains("schedule");
  if (!training.config.empty())
    flags.fill_in(parse_settings(detail::read_file(training.config, 1U << 20U), training.config));
  if (!overrides) chosen = names_given(flags);

  const std::vector<Setting> preset =
      parse_settings(fmt::format("{}{}", training.paddle.settings, preset_of_every_model), "the preset");
  if (training.as_paddle() && training.out.empty())
    flags.fill_in(preset_folder(flags, training.paddle, preset));
  if (training.resume && !training.out.empty()) take_up_the_run(flags, training);
  if (training.inherited) flags.fill_in(training.inherited(training));
  if (training.as_paddle()) flags.fill_in(preset);
  if (training.choose) training.choose();
  return chosen;
}

std::string line_of_toml(const Flag& flag) {
  const std::string kind = flag.placeholder();
  if (kind == "PATH") {
    Words paths = flag.values();
    for (std::string& path : paths) path = detail::without_secrets(path);
    return setting_line(flag.name(), paths);
  }
  if (flag.is_input()) return setting_line(flag.name(), detail::without_secrets(flag.value()), false);
  return setting_line(flag.name(), flag.value(), kind == "N" || kind == "X" || flag.is_toggle());
}

}  // namespace

void settle_training(Flags& flags, Training& training) {
  const std::set<std::string> chosen = fill_in_settings(flags, training);
  const std::map<std::string, std::string> idle = idle_settings(flags, training);
  if (!idle.contains("schedule-a") && !flags["--schedule-a"].given())
    throw std::invalid_argument(fmt::format("--schedule {} needs --schedule-a", training.schedule));
  if (training.schedule != "cosine") flags["--passes"].incidental();  // No other depends on the run's length.

  for (const Flag& flag : flags.all()) {
    const std::string name = flag.name();
    if (idle.contains(name) && chosen.contains(name))
      throw std::invalid_argument(fmt::format("--{} needs {}", name, idle.at(name)));
    if (flag.value().empty() || idle.contains(name) || flag.role() == Flag::Role::unsaved) continue;
    training.settings_toml += line_of_toml(flag);
    if (flag.role() == Flag::Role::decisive) training.decisive[name] = flag.value();
  }
}

}  // namespace millstream::command
