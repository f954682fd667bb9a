#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "millstream/pipeline/record.hpp"
#include "parquet/field_plan.hpp"

namespace millstream::detail {

/// A copy of one row of a record batch, whose schema `fields` were planned from. What it throws is a fault of
/// that row.
Record record_at(const ArrowArray& batch, std::int64_t row, std::span<const FieldPlan> fields,
                 std::optional<double> fill_nulls);

}  // namespace millstream::detail
