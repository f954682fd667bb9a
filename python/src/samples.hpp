#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>
#include <vector>

#include "binding.hpp"

namespace millstream::python {

/// What millstream.Sparse is in a record.
struct SparseRow {
  std::vector<std::int32_t> indices;
  std::vector<float> values;
  std::int32_t width = 0;
};

inline auto fields(SparseRow& row) { return std::tie(row.indices, row.values, row.width); }
inline void columns(const SparseRow& row, Columns& out, std::string_view name) {
  out.sparse(name, row.indices, row.values, row.width);
}

/// The field in which a record holds a std::vector of others.
inline constexpr const char* group_field = "samples";

/// Whether this is a group of which the rank has no sample. No Python function sees one.
inline bool is_empty_group(const Record& record) {
  const FieldValue* field = record.find(group_field);
  const auto* group = field != nullptr ? field->get_if<std::vector<Record>>() : nullptr;
  return group != nullptr && group->empty();
}

// These two need the GIL. They copy arrays, so neither side sees what the other does with one later.
nb::dict record_to_python(const Record& record);
/// Throws an Error unless `sample` is a dict with text for keys.
Record record_from_python(nb::handle sample);

}  // namespace millstream::python
