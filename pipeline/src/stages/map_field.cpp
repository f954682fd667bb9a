#include "millstream/pipeline/detail/map_field.hpp"

#include <utility>

#include "millstream/pipeline/detail/node.hpp"
#include "millstream/pipeline/detail/rewrites.hpp"
#include "millstream/pipeline/map.hpp"

namespace millstream::detail {

Reader<Record> map_field(const Reader<Record>& records, const std::string& field, const StageOptions& stage,
                         bool random, FieldWork work) {
  auto body = [field, work = std::move(work)](Record& record, const Tag& tag, const Context& context) {
    Random draws = context.random(tag);
    work(record[field], draws);
    return std::move(record);
  };
  return add_map(records, {stage.name, stage.version, stage.blocking, random}, std::move(body),
                 {.names_no_file = true});
}

Reader<Record> watching_files(const Reader<Record>& records) {
  for (const Node* node = node_of(records).get(); node->key == nullptr; node = node->inputs.front().get()) {
    const auto* map = node->as<MapNode>();
    if (map == nullptr) break;  // It is a cache, which no other can reach across.
    if (map->transparent || map->names_no_file) continue;
    const auto naming = std::make_shared<Node>(*node);
    naming->makeup.refers = true;
    naming->key = key_at<Record>;
    return Reader<Record>(rebased(node_of(records), *node, naming));
  }
  return records;
}

}  // namespace millstream::detail
