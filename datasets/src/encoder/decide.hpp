#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "encoder/feature.hpp"
#include "table/times.hpp"

namespace millstream::detail {

/// A column, before its values are looked at.
struct ColumnFacts {
  std::string name;
  std::optional<ColumnKind> kind;  ///< If the user has chosen it.
  std::optional<TimeStyle> time;
  bool orders_rows = false;
};

struct ColumnDecision {
  TableColumn column;
  std::vector<Feature> features;  ///< Without their sources.
};

/// Decides what a column is from its values in the training rows, which are in the file's order.
ColumnDecision decide_column(const ColumnFacts& facts, const std::vector<Value>& values,
                             const FeatureLimits& limits);

/// Learns a feature that is not a number, and says what it found.
std::string learn_categories(Feature& feature, std::span<const ValueCount> counts,
                             const FeatureLimits& limits);

}  // namespace millstream::detail
