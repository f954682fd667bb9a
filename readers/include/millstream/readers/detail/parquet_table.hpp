#pragma once

#include <string>
#include <vector>

#include "millstream/pipeline/reader.hpp"
#include "millstream/pipeline/record.hpp"

// One Parquet file as a table, for a reader that makes no tensors of its cells.
namespace millstream::detail {

struct ParquetColumn {
  std::string name;
  std::string type;  ///< Such as "int64", "timestamp[ms]" or "list<string>".
};

std::vector<ParquetColumn> parquet_columns(const std::string& path);

/// Gives what `parquet_rows` does, and also uint64 and decimals, as their digits in a std::string.
Reader<Record> parquet_table_rows(const std::string& path, const std::vector<std::string>& columns);

}  // namespace millstream::detail
