#include "profile.hpp"

#include "interpreter.hpp"
#include "millstream/pipeline/verdict.hpp"

namespace millstream::python {
namespace {

nb::dict stage_to_python(const StageProfile& stage) {
  nb::dict row;
  row["name"] = stage.name;
  row["items"] = stage.items;
  row["bytes"] = stage.bytes;
  row["cpu_seconds"] = stage.cpu_seconds;
  row["asleep_seconds"] = stage.asleep_seconds;
  row["starved_seconds"] = stage.starved_seconds;
  row["blocked_seconds"] = stage.blocked_seconds;
  row["memory"] = stage.memory;
  row["serial"] = stage.serial;
  row["hits"] = stage.hits;
  return row;
}

}  // namespace

std::shared_ptr<const detail::Phrasebook> phrasebook_for(std::optional<int> data_loader_workers,
                                                         bool ready_made) {
  using detail::Phrasebook;
  if (data_loader_workers) {
    return std::make_shared<const Phrasebook>(Phrasebook{
        .threads = {"num_workers={n}", "give the DataLoader {code}"}, .workers = *data_loader_workers});
  }
  Phrasebook words{
      .threads = {"threads={n}", "give the Loader {code}"},
      .memory = {"memory={n} << 20", "give the Loader {code}"},
      .shuffle = {ready_made ? "shuffle={n}" : ".shuffle({n})", "shuffle less thoroughly with {code}"},
      .blocking = {"blocking=True", "give {stage} the option {code}"}};
  if (!ready_made) {
    words.cache = {".cache()", "put {code} after {stage}"};
    words.cache_of_files = {".read_file().cache()", "read the files with {code}"};
  }
  return std::make_shared<const Phrasebook>(std::move(words));
}

nb::dict profile_to_python(const Profile& profile) {
  const Verdict found = verdict(profile);
  nb::list stages;
  for (const StageProfile& stage : profile.stages) stages.append(stage_to_python(stage));
  nb::list advice;
  for (const Advice& piece : found.advice)
    advice.append(nb::make_tuple(piece.change, piece.sentence, piece.expected_samples_per_second));
  nb::list slowest;
  for (const SlowSample& sample : profile.slowest)
    slowest.append(nb::make_tuple(text_to_python(sample.origin), sample.stage, sample.seconds));

  nb::dict summary;
  summary["stages"] = stages;
  summary["samples"] = profile.samples;
  summary["skipped"] = profile.skipped;
  summary["seconds"] = profile.seconds;
  summary["waited_seconds"] = profile.waited_seconds();
  summary["threads"] = profile.threads;
  summary["bottleneck"] = found.bottleneck;
  summary["advice"] = advice;
  summary["slowest"] = slowest;
  summary["text"] = to_string(profile);
  summary["trace"] = to_trace(profile);
  return summary;
}

}  // namespace millstream::python
