#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "millstream/pipeline/dtype.hpp"
#include "millstream/readers/detail/parquet_library.hpp"

namespace millstream::detail {

/// How an array of Arrow's holds its values.
enum class ArrowLayout : std::uint8_t {
  null,
  number,
  offsets,       ///< A list, text or bytes, cut by int32 offsets.
  long_offsets,  ///< Cut by int64 offsets.
  fixed,         ///< A list or bytes of one size.
  views,         ///< Text or bytes, each with a view of 16 bytes.
};

/// A list on the way from a row to a field's values, or those values.
struct ArrowLevel {
  std::vector<int> members;  ///< The children to take of the structs that come first.
  ArrowLayout layout = ArrowLayout::null;
  std::int64_t size = 0;        ///< Of a fixed layout.
  std::size_t index_bytes = 0;  ///< If the values lie in a dictionary: of an index into it.
};

/// `digits` are a uint64 or a decimal, which no tensor can hold.
enum class ArrowValue : std::uint8_t { null, number, text, bytes, image, digits };

/// Where one field of a record comes from.
struct FieldPlan {
  std::string name;
  std::string type;                ///< Such as "list<int64>".
  std::vector<ArrowLevel> levels;  ///< The lists from the outside in, and then the values.
  ArrowValue value = ArrowValue::null;
  DType dtype = DType::uint8;  ///< Of a number.
  std::optional<int> scale;    ///< Of a decimal: its digits after the point.
  /// Of an image: its two members.
  ArrowLevel image_bytes;
  ArrowLevel image_path;
  std::vector<int> leaves;  ///< Parquet's numbers for the columns that hold it.
};

/// The fields that `columns` choose, or with none all, in the order of the schema. Throws an Error for a
/// column that is missing, or of a type that cannot be read.
std::vector<FieldPlan> plan_fields(const ArrowSchema& schema, const std::vector<std::string>& columns);

/// Throws an Error if no tensor can hold one of the fields.
void expect_tensors(const std::vector<FieldPlan>& fields);

/// Adds what a further file's `fields` tell of the data set's, which are `common`. Throws an Error if their
/// names or types differ. A writer gives the type null to a column with no values, so that fits any type.
void reconcile_fields(std::vector<FieldPlan>& common, const std::vector<FieldPlan>& fields);

/// Gives each field of the type null the data set's type, so that it is filled as in the other files.
void complete_fields(std::vector<FieldPlan>& fields, const std::vector<FieldPlan>& common);

}  // namespace millstream::detail
