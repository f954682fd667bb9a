#include "mlp_data.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "millstream/tasks/model_kind.hpp"
#include "millstream/trainer/run_folder.hpp"

namespace millstream::command {
namespace {

/// None if the file holds only weights, or another kind of model.
std::optional<MlpSettings> mlp_settings_in(const std::string& file) {
  const Checkpoint checkpoint = Checkpoint::load(file);
  if (!model_kind(checkpoint).starts_with("mlp")) return std::nullopt;
  return Mlp::load(checkpoint).settings();
}

std::vector<std::string> classes_of(const MlpData& data) {
  std::vector<std::string> classes = data.train.classes();
  if (data.train.is_folder() || !data.test || data.test->is_folder()) return classes;
  // A small training set may lack the largest label.
  return numbered_classes(std::max(classes.size(), data.test->classes().size()));
}

/// The weights of `start` mean something only for its size and colours, and for its order of the classes.
void inherit_from(const MlpSettings& start, const MlpData& data, MlpSettings& settings) {
  const Framing own = settings.form.framing;
  settings.form = start.form;
  if (!data.train.is_folder()) settings.form.framing = own;
  const std::set known(start.classes.begin(), start.classes.end());
  if (std::ranges::all_of(settings.classes,
                          [&known](const std::string& name) { return known.contains(name); }))
    settings.classes = start.classes;
}

MlpSettings settings_for(const MlpData& data, const Training& flags) {
  if (has_begun(flags)) {
    if (const auto stored = mlp_settings_in(RunFolder::latest(flags.out))) return *stored;
  }
  MlpSettings settings{.form = data.train.form(), .classes = classes_of(data)};
  if (!flags.init.empty()) {
    if (const auto start = mlp_settings_in(flags.init)) inherit_from(*start, data, settings);
  }
  if (settings.classes.size() < 2) {
    throw Error({flags.train}, {},
                fmt::format("the only class is '{}', and a classifier needs two", settings.classes.front()));
  }
  return settings;
}

}  // namespace

MlpData::MlpData(const Training& flags) : train(flags.train) {
  if (!flags.test.empty()) test.emplace(flags.test);
}

MlpSettings MlpData::settings(MlpSettings model, const Training& flags, const Common& common) const {
  // The other ranks may be on machines that lack the checkpoints.
  const std::string text =
      common.ranks.broadcast(common.leads() ? settings_for(*this, flags).json().text() : "");
  MlpSettings found = MlpSettings::from_json(Json::parse(text));
  model.form = found.form;
  model.classes = std::move(found.classes);
  return model;
}

std::string description_of(const MlpSettings& settings) {
  const auto& [width, height, color, framing] = settings.form;
  std::vector<std::string> names = settings.classes;
  if (names.size() > 10) {
    names.erase(names.begin() + 4, names.end() - 1);
    names[3] = "...";
  }
  return fmt::format("Images are {} x {} and {}{}. The {} classes are {}.", width, height,
                     color == Color::gray ? "grey" : "in colour",
                     framing == Framing::centered ? ", centred as MNIST's are" : "", settings.classes.size(),
                     fmt::join(names, ", "));
}

}  // namespace millstream::command
