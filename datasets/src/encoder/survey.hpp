#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "millstream/pipeline/random.hpp"
#include "table/column_reader.hpp"

// The first reading of a table, which divides its rows and samples the training rows.
namespace millstream::detail {

/// The test rows are those with the greatest keys.
struct RowKey {
  auto operator<=>(const RowKey&) const = default;

  double order = 0;
  std::uint64_t row = 0;
};

struct RowOrder {
  /// A row with no time comes before all others.
  RowKey operator()(const Cells& cells, std::uint64_t row) const;

  std::optional<ColumnReader> time;
  std::optional<std::uint64_t> seed;  ///< With neither, the order is the file's.
};

struct TableSurvey {
  std::uint64_t train_rows = 0;
  std::uint64_t positive_rows = 0;  ///< Of both sets.
  std::uint64_t test_rows = 0;
  bool is_tied = true;  ///< All rows have the same `order`.
  std::optional<RowKey> first_test_row;
  /// For each column, its values in an even sample of the training rows, in the file's order.
  std::vector<std::vector<Value>> sample;
};

/// How many rows of the file the two sets take at most.
std::uint64_t rows_to_read(const TableOptions& options);

TableSurvey survey_table(const TableFile& table, const std::vector<ColumnReader>& columns,
                         const LabelReader& label, const RowOrder& order, const TableOptions& options,
                         const OpenOptions& open);

}  // namespace millstream::detail
