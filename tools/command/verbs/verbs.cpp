#include "verbs.hpp"

#include <algorithm>

#include "paddle/flags.hpp"

namespace millstream::command {
namespace {

void insert(Verb verb, std::vector<Verb>& verbs) {
  const auto place = std::ranges::find(verbs, verb.before, &Verb::name);
  verbs.insert(place, std::move(verb));
}

std::vector<Verb> reader_verbs(const std::vector<Model>& models, const Reading& defaults) {
  std::vector<Verb> verbs;
  const auto add = [&](const ReaderVerb& reader) {
    const auto declare = [reader, defaults](Flags& flags) {
      return reader.declare(flags, flags.keep(defaults));
    };
    insert({reader.name, reader.summary, declare, reader.before}, verbs);
  };
  add({"images", "Pictures from files, folders or shards", declare_read_images});
  for (const Model& model : models) std::ranges::for_each(model.readers, add);
  return verbs;
}

Verb training_verb(const Model& model, std::span<const char* const> arguments) {
  const auto declare = [&model, arguments](Flags& flags) {
    Action action = model.train(flags);
    flags.once_parsed([&flags, arguments] { refuse_trainer_count_on_gpus(flags.common(), arguments); });
    return action;
  };
  return {model.name, model.summary, declare};
}

}  // namespace

std::vector<Verb> all_verbs(const std::vector<Model>& models, std::span<const char* const> arguments) {
  Verb prepare{"prepare", "Turn raw data into training files"};
  Verb train{"train", "Train a model"};
  for (const Model& model : models) {
    for (const Verb& verb : model.preparers) insert(verb, prepare.verbs);
    insert(training_verb(model, arguments), train.verbs);
  }

  std::vector<Verb> verbs{
      {.name = "read", .summary = "Run a reader", .verbs = reader_verbs(models, {})},
      {.name = "profile",
       .summary = "Measure a reader, and name its bottleneck",
       .verbs = reader_verbs(models, {.profiling = Profiling()})},
      {"index", "Write what seeking in tar and TFRecord shards needs", declare_index},
      prepare,
      train,
      {"eval", "Score a model on labelled data",
       [&models](Flags& flags) { return declare_eval(flags, models); }},
      {"infer", "Predict with a model", [&models](Flags& flags) { return declare_infer(flags, models); }},
      {"export", "Write a model for ONNX runtimes",
       [&models](Flags& flags) { return declare_export(flags, models); }},
      {"inspect", "List what a checkpoint holds",
       [&models](Flags& flags) { return declare_inspect(flags, models); }},
      {"doctor", "Report the build and the hardware, and check a GPU against the CPU", declare_doctor}};
  for (const Model& model : models) {
    for (const Verb& verb : model.verbs) insert(verb, verbs);
  }
  std::erase_if(verbs, [](const Verb& verb) { return !verb.declare && verb.verbs.empty(); });
  return verbs;
}

}  // namespace millstream::command
