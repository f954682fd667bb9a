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
  add({"images", "Reads pictures from files, folders or shards.", declare_read_images});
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
  Verb prepare{"prepare", "Turns raw data into the files that `train` takes."};
  Verb train{"train", "Trains a model, and saves its checkpoints in a folder."};
  for (const Model& model : models) {
    for (const Verb& verb : model.preparers) insert(verb, prepare.verbs);
    insert(training_verb(model, arguments), train.verbs);
  }

  std::vector<Verb> verbs{
      {.name = "read",
       .summary = "Runs a reader, to time it, to look at its batches or to export them.",
       .verbs = reader_verbs(models, {})},
      {.name = "profile",
       .summary = "Measures a reader, names its bottleneck and says what would help.",
       .verbs = reader_verbs(models, {.profiling = Profiling()})},
      {"index", "Writes the indexes that let a run seek in tar and TFRecord shards.", declare_index},
      prepare,
      train,
      {"eval", "Scores a trained model on labelled data.",
       [&models](Flags& flags) { return declare_eval(flags, models); }},
      {"infer", "Predicts with a trained model.",
       [&models](Flags& flags) { return declare_infer(flags, models); }},
      {"export", "Writes a trained model as an ONNX file.",
       [&models](Flags& flags) { return declare_export(flags, models); }},
      {"inspect", "Lists the parameters and other members of a checkpoint.",
       [&models](Flags& flags) { return declare_inspect(flags, models); }},
      {"doctor", "Reports the build and the hardware, and checks a GPU against the CPU.", declare_doctor}};
  for (const Model& model : models) {
    for (const Verb& verb : model.verbs) insert(verb, verbs);
  }
  std::erase_if(verbs, [](const Verb& verb) { return !verb.declare && verb.verbs.empty(); });
  return verbs;
}

}  // namespace millstream::command
