#pragma once

#include <memory>
#include <string>
#include <vector>

#include "encoder/encoding.hpp"
#include "encoder/survey.hpp"

namespace millstream::detail {

/// All that is decided about a table before any of it is written.
struct TablePlan {
  std::shared_ptr<const Encoding> encoding;
  RowOrder order;
  std::optional<RowKey> first_test_row;
  std::string split;
  std::vector<TableColumn> columns;
  std::vector<std::string> warnings;
};

/// Reads the table once.
TablePlan plan_table(const TableFile& table, const LabelReader& label, const TableOptions& options,
                     const OpenOptions& open);

}  // namespace millstream::detail
