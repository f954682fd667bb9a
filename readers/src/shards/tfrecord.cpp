#include "millstream/readers/tfrecord.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "millstream/pipeline/map.hpp"
#include "shards/example.hpp"
#include "shards/shard_files.hpp"

namespace millstream {

Reader<Record> tfrecord(const std::vector<std::string>& shards, const TfRecordOptions& options) {
  detail::require(options.parse || (options.features.empty() && options.lists.empty()),
                  "tfrecord: features and lists need parse");
  Reader<Record> records = detail::read_shard_files(
      "tfrecord", std::make_shared<detail::ShardFiles>(detail::Container::tfrecord, shards, options.index),
      options.strands);
  if (!options.parse) return records;
  const std::string version = detail::version_of(fmt::format("{}", fmt::join(options.features, "\n")),
                                                 fmt::format("{}", fmt::join(options.lists, "\n")));
  return detail::add_map(records, {"parse_example", version},
                         [options](const Record& record, const Tag&, const detail::Context&) {
                           return detail::parse_example(record.get<SharedBytes>("bytes").view(), options);
                         },
                         {.names_no_file = true});
}

}  // namespace millstream
