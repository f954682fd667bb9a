#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "millstream/pipeline/detail/shards.hpp"
#include "millstream/readers/parquet.hpp"
#include "parquet/chunk_input.hpp"
#include "parquet/field_plan.hpp"

namespace millstream::detail {

/// Where the chosen columns of a row group lie, and what reading them takes.
class RowGroupLayout {
 public:
  /// Throws an Error if a chunk lies outside the file.
  RowGroupLayout(std::vector<ColumnChunk> chunks, std::uint64_t rows, std::uint64_t file_size);

  std::uint64_t rows() const { return rows_; }
  std::uint64_t unpacked_bytes() const { return unpacked_; }
  /// In the order of the file.
  const std::vector<ByteRange>& ranges() const { return ranges_; }

  /// The most that a cursor holds. A footer does not give the sizes of pages, so at first this assumes those
  /// of the usual writers.
  std::uint64_t cursor_bytes() const { return cursor_bytes_; }
  /// Raises `cursor_bytes` if the read is of a page that is larger than assumed.
  void note_read(ByteRange read);

 private:
  struct Pages {
    std::uint64_t dictionary;
    std::uint64_t largest;
    double expansion;
  };

  std::uint64_t bytes_for(std::size_t chunk) const;

  std::uint64_t rows_;
  std::uint64_t unpacked_ = 0;
  std::uint64_t cursor_bytes_ = 0;
  std::vector<ByteRange> ranges_;
  std::vector<Pages> pages_;
};

struct RowGroupSource {
  std::string path;
  std::shared_ptr<const OpenFile> file;
  std::shared_ptr<const ParquetFooter> footer;
  int group;
  std::uint64_t rows;
  std::vector<int> leaves;
  // These outlive the cursor.
  const ParquetOptions* options;
  const std::vector<FieldPlan>* common_fields;
};

/// A cursor that starts at row `first` of the group, and has already decoded that.
std::unique_ptr<ShardCursor> open_row_group(const RowGroupSource& source, std::uint64_t first, Memory& memory,
                                            const std::stop_token& stop);

}  // namespace millstream::detail
