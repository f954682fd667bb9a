#include "millstream/model/transposed_batch.hpp"

#include <stdexcept>
#include <utility>

#include "millstream/pipeline/map.hpp"
#include "sparse_input.hpp"

namespace millstream {
namespace {

std::map<std::string, SparseTranspose> transposes_of(const Batch& host,
                                                     const std::vector<std::string>& columns) try {
  std::map<std::string, SparseTranspose> transposes;
  for (const std::string& column : columns) transposes[column] = transpose_sparse(host[column]);
  return transposes;
} catch (const std::invalid_argument&) {
  return {};  // The network says why the column does not fit. Here it would pass for a bad sample.
}

}  // namespace

std::size_t TransposedBatch::bytes() const {
  std::size_t total = batch.bytes();
  for (const auto& [column, parts] : transposes)
    total += parts.values.bytes() + parts.indices.bytes() + parts.offsets.bytes() + parts.touched.bytes();
  return total;
}

Reader<TransposedBatch> with_transposes(const Reader<Batch>& batches, std::vector<std::string> columns) {
  const auto transpose = [columns = std::move(columns)](const Batch& batch, const Tag&,
                                                        const detail::Context&) {
    return TransposedBatch{batch, transposes_of(batch.host(), columns)};
  };
  return detail::add_map(batches, {.name = "transpose"}, transpose, {.transparent = true});
}

}  // namespace millstream
