#include <fmt/format.h>

#include "millstream/readers/index_shards.hpp"
#include "verbs.hpp"

namespace millstream::command {
namespace {

struct IndexFlags {
  Words shards;
  std::string out;
};

Report run(const IndexFlags& flags) {
  std::uint64_t samples = 0;
  std::uint64_t compressed = 0;
  std::vector<Json> indexes;
  for (const IndexedShard& shard : index_shards(flags.shards, flags.out)) {
    samples += shard.samples;
    compressed += shard.seeks ? 0 : 1;
    indexes.push_back({{"index", shard.index}, {"samples", shard.samples}, {"seeks", shard.seeks}});
  }
  Report report;
  report.add("shards", indexes.size()).add("samples", samples).add_json("indexes", indexes);
  if (compressed > 0) {
    report.add_text(fmt::format(
        "{} of the shards are compressed. A run can leave those out, but must read each from its start.\n",
        compressed));
  }
  return report;
}

}  // namespace

Action declare_index(Flags& flags) {
  auto& own = flags.keep<IndexFlags>();
  flags.describe(
      "It reads each shard once, and writes `SHARD.msidx` with 8 bytes for each sample. A run that is "
      "resumed or shared among ranks can then fetch only its own samples. A compressed shard can be left out "
      "whole, but is otherwise read from its start.");
  flags.add_example("'shards/train-*.tar'");
  flags.describe_result(
      "With --json, the result has `shards`, `samples` and `indexes`, which gives each shard's `index`, its "
      "`samples`, and whether it `seeks`.");
  flags.texts("shards", own.shards, "Names tar or TFRecord files, one by one or by a pattern.")
      .placeholder("PATH")
      .required();
  flags.output(
      "--out", own.out, outputs::folder,
      "Writes the indexes into this local folder, and not beside the shards. Remote shards need it.");
  return [&own](const Common& /*common*/) { return run(own); };
}

}  // namespace millstream::command
