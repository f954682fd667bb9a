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
  flags.texts("shards", own.shards, "Tar or TFRecord files, or patterns").placeholder("SHARD").required();
  flags.output("--out", own.out, outputs::folder, "Write the indexes here, and not beside the shards");
  return [&own](const Common& /*common*/) { return run(own); };
}

}  // namespace millstream::command
