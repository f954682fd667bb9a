#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "millstream/pipeline/detail/row_blocks.hpp"

// Rows that lie in memory as a table are written from there straight into the batch. A map that only converts
// one of its columns can become part of that copy, and so keep the rows in blocks.
namespace millstream::detail {

/// A dense column whose rows lie one after another.
struct TableColumn {
  // As a batch has them, for one row.
  std::string name;
  DType dtype = DType::uint8;
  Shape shape;

  const std::uint8_t* stored = nullptr;
  std::size_t stored_bytes = 0;  ///< Of one row.
  /// Writes one row's values at `place`. Without it, they are copied.
  std::function<void(const std::uint8_t* stored, void* place)> convert;
};

struct RowTable {
  std::string name;  ///< Of the source.
  std::string file;
  std::uint64_t count = 0;
  std::vector<TableColumn> columns;
  /// If it is set, it throws the error of a row that is at fault.
  std::function<void(std::uint64_t number)> check;
  std::shared_ptr<const void> owner;  ///< Of the stored rows.
};

RowSource table_rows(RowTable table);

/// `mapped`, which is `input` and one map that converts the column `name`. If `input` offers a table with
/// that column, `mapped` offers it as `change` leaves it, unless that returns false.
Chain offering_table(const Chain& mapped, const Chain& input, std::string_view name,
                     const std::function<bool(TableColumn&)>& change);

}  // namespace millstream::detail
