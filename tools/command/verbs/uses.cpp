#include "uses.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "millstream/command/shared_flags.hpp"
#include "millstream/tasks/model_kind.hpp"

namespace millstream::command {

const Model& model_of(const Checkpoint& checkpoint, const std::vector<Model>& models) {
  const std::string kind = model_kind(checkpoint);
  if (const auto model = std::ranges::find(models, kind, &Model::name); model != models.end()) return *model;
  throw Error({checkpoint.file()}, {},
              kind.empty()
                  ? "not a checkpoint of a Millstream model"
                  : fmt::format("the checkpoint's model is {}, which this program does not have", kind));
}

void Request::expect_agreement(bool agrees, const std::string& flag) const {
  if (!agrees) throw Error({file}, {}, flag + " is not the checkpoint's", "the flag can be left out");
}

Uses::Uses(Flags& flags, const std::vector<Model>& models, std::function<Use(Flags&)> Model::* verb)
    : flags_(&flags), models_(&models) {
  const auto claim_new_flags = [&](const Model* owner) {
    for (const Flag& flag : flags.all()) owners_.try_emplace(&flag, owner);
  };
  claim_new_flags(nullptr);
  for (const Model& model : models) {
    flags.list_under(fmt::format("For {} models", model.name));
    uses_[&model] = (model.*verb)(flags);
    claim_new_flags(&model);
  }
  std::erase_if(owners_, [](const auto& entry) { return entry.second == nullptr; });
}

Report Uses::run(const Values& values, const Common& common) const {
  const ScopeOptions scope = common.network().scope;
  Request request{values.checkpoint,
                  Checkpoint::load(values.checkpoint),
                  scope,
                  values.input,
                  values.batch_size,
                  values.out,
                  values.preset};
  const Model& model = model_of(request.checkpoint, *models_);
  refuse_flags_of_others(model, request);
  if (request.batch_size == 0) request.batch_size = model.batch_size;
  return uses_.at(&model)(request, common);
}

void Uses::refuse_flags_of_others(const Model& model, const Request& request) const {
  for (const Flag& flag : flags_->all()) {
    const auto owner = owners_.find(&flag);
    if (owner == owners_.end() || owner->second == &model || flag.value() == flag.shown_default()) continue;
    request.expect_agreement(flag.heading() != checked_flags, "--" + flag.name());
    throw std::invalid_argument(fmt::format("--{} is for {} models", flag.name(), owner->second->name));
  }
}

void add_batch_size(Flags& flags, std::size_t& size, const std::vector<Model>& models) {
  const std::size_t usual = Model().batch_size;
  std::map<std::size_t, Words> others;
  for (const Model& model : models) {
    if (model.batch_size != usual) others[model.batch_size].push_back(model.name);
  }
  std::string text;
  for (const auto& [other, names] : others)
    text += fmt::format("{} for {}, ", other, fmt::join(names, " and "));
  add_batch_size(flags, size)
      .shown_default(fmt::format("{}{}{}", text, text.empty() ? "" : "or else ", usual));
}

}  // namespace millstream::command
