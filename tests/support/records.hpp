#pragma once

#include <vector>

#include "millstream/pipeline.hpp"

/// A sample with a column of every layout.
struct RandomRecord {
  std::vector<float> dense;
  std::vector<std::vector<std::int32_t>> lists;
  std::vector<std::int32_t> indices;
};

inline void columns(const RandomRecord& record, millstream::Columns& out) {
  out.dense("dense", record.dense);
  out.ragged("ragged", record.indices);
  out.nested("nested", record.lists);
  out.sparse("sparse", record.indices, std::span(record.dense).first(record.indices.size()), 100);
}

/// Batches of four records.
inline millstream::Reader<millstream::Batch> random_batches(std::int64_t count) {
  const auto make = [](std::int64_t, millstream::Random& random) {
    RandomRecord record{.dense = std::vector<float>(50),
                        .indices = std::vector<std::int32_t>(random.below(6))};
    for (float& value : record.dense) value = static_cast<float>(random.uniform());
    for (std::int32_t& index : record.indices) index = static_cast<std::int32_t>(random.below(100));
    record.lists.assign(random.below(3), record.indices);
    return record;
  };
  return millstream::range(4 * count) | millstream::map(make) | millstream::batch(4);
}
