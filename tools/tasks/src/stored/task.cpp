#include "millstream/tasks/task.hpp"

#include <fmt/format.h>

#include "millstream/tasks/model_kind.hpp"
#include "table.hpp"

namespace millstream {
namespace {

constexpr const char* settings_member = "millstream.model.json";

Json settings_in(const Checkpoint& checkpoint) {
  if (checkpoint.contains(settings_member)) return Json::parse(checkpoint[settings_member]);
  detail::ParameterShapes shapes;
  for (const Parameter& parameter : checkpoint.parameters()) shapes[parameter.name] = parameter.shape;
  for (const auto recognise : detail::paddle_models) {
    if (const std::optional<Json> settings = recognise(shapes)) return *settings;
  }
  return {{"model", ""}};
}

}  // namespace

void store_settings(Checkpoint& checkpoint, const Json& settings) {
  checkpoint.set(settings_member, settings.text(2) + '\n');
}

Json stored_settings(const Checkpoint& checkpoint, std::string_view model) {
  const std::string kind = model_kind(checkpoint);
  if (kind.empty()) throw Error({checkpoint.file()}, {}, "not a checkpoint of a Millstream model");
  if (kind != model && !kind.starts_with(fmt::format("{}-", model)))
    throw Error({checkpoint.file()}, {}, fmt::format("the checkpoint's model is {}, not {}", kind, model));
  return settings_in(checkpoint);
}

std::string model_kind(const Checkpoint& checkpoint) try {
  return settings_in(checkpoint)["model"].as<std::string>();
} catch (const Json::Mismatch& error) {
  detail::throw_damaged_settings(checkpoint, error);
}

void detail::throw_damaged_settings(const Checkpoint& checkpoint, const Json::Mismatch& error) {
  throw Error({checkpoint.file()}, {}, std::string("the model's settings are damaged: ") + error.what());
}

}  // namespace millstream
