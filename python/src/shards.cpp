#include "millstream/pipeline/detail/shards.hpp"

#include <filesystem>

#include "interpreter.hpp"
#include "millstream/readers/index_shards.hpp"
#include "millstream/readers/tfrecord.hpp"
#include "millstream/readers/webdataset.hpp"

namespace millstream::python {
namespace {

using ShardPaths = const std::vector<std::filesystem::path>&;
using IndexFolder = const std::filesystem::path&;
using FeatureNames = const std::vector<std::string>&;

Records webdataset_records(ShardPaths shards, bool decode, std::size_t strands, IndexFolder index) {
  return webdataset({shards.begin(), shards.end()}, {decode, strands, index});
}

Records tfrecord_records(ShardPaths shards, FeatureNames features, FeatureNames lists, bool parse,
                         std::size_t strands, IndexFolder index) {
  return tfrecord({shards.begin(), shards.end()}, {features, lists, parse, strands, index});
}

std::uint64_t write_indexes(ShardPaths shards, IndexFolder folder) {
  std::uint64_t samples = 0;
  for (const IndexedShard& shard : index_shards({shards.begin(), shards.end()}, folder, attend_to_signals))
    samples += shard.samples;
  return samples;
}

}  // namespace

void bind_shards(nb::module_& module) {
  const nb::call_guard<WithoutGil> reads_shards;
  module.def("webdataset", webdataset_records, reads_shards);
  module.def("tfrecord", tfrecord_records, reads_shards);
  module.def("index_shards", write_indexes, reads_shards);
  module.def(
      "sharded_length", [](const Records& records) { return detail::sharded_length(node_of(records)); },
      reads_shards);
}

}  // namespace millstream::python
