#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "millstream/datasets/table.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream::detail {

/// Rows that follow each other, as CSV text.
class TextRows {
 public:
  explicit TextRows(std::uint64_t first = 0) : first_(first) {}

  void add(std::uint64_t line, std::string_view text) {
    if (text_.empty()) text_.reserve(usual_bytes + usual_bytes / 16);
    text_.append(text);
    ends_.push_back({line, text_.size()});
  }

  /// The number of the first row, where the table's first is 0.
  std::uint64_t first() const { return first_; }
  std::size_t size() const { return ends_.size() - 1; }
  bool is_full() const { return bytes() >= usual_bytes; }
  std::size_t bytes() const { return text_.size() + ends_.size() * sizeof(End); }
  std::uint64_t line(std::size_t row) const { return ends_[row + 1].line; }
  std::string_view text(std::size_t row) const {
    return {text_.data() + ends_[row].offset, text_.data() + ends_[row + 1].offset};
  }

 private:
  static constexpr std::size_t usual_bytes = 96U << 10U;

  struct End {
    std::uint64_t line = 0;
    std::size_t offset = 0;
  };

  std::uint64_t first_;
  std::string text_;
  std::vector<End> ends_{End()};
};

/// What a table's first lines say about the rest.
struct TableLayout {
  std::vector<std::string> names;  ///< Empty for a column that has none.
  char separator = ',';
  std::uint64_t header_line = 0;
  std::uint64_t lines_before_rows = 0;
  /// With no label to lack, a row of bare separators before a filled one is a sample whose values are
  /// missing.
  bool keeps_empty_rows = false;
};

/// The cells of one row. Splitting row after row into one of these allocates nothing, unless there are
/// quotes.
class Cells {
 public:
  /// Throws an Error if the row does not fit the header. The cells may refer to `row`.
  void split(std::string_view row, const TableLayout& layout);
  /// For a look ahead, which leaves a faulty row to whoever reads the rows in earnest.
  bool try_split(std::string_view row, const TableLayout& layout);

  std::string_view operator[](std::size_t place) const {
    if (place >= count_) return {};
    return trim({text_ + starts_[place], starts_[place + 1] - starts_[place] - 1});
  }

 private:
  void cut(std::string_view row, char separator);
  void unquote(std::string_view row, char separator);

  const char* text_ = nullptr;
  std::size_t count_ = 0;
  std::vector<std::uint32_t> starts_;  // One byte lies between a cell and the next.
  std::string unquoted_;
};

/// What the caller knows of a table's columns. The header is the row that has these names.
struct SoughtColumns {
  std::string label;
  std::vector<std::string> others;
  /// If the file has no header: all the names in order. The file may lack the label.
  std::vector<std::string> header;
};

/// A CSV, TSV or Parquet file whose header and first rows have been read.
class TableFile {
 public:
  TableFile(std::string path, TableFormat format, const SoughtColumns& sought);

  const std::string& path() const { return path_; }
  const TableFormat& format() const { return format_; }
  const TableLayout& layout() const { return layout_; }
  /// The Parquet columns that hold lists or bytes, and so are not in the layout.
  const std::vector<std::string>& nested_columns() const { return nested_columns_; }
  /// A column's cells in the first rows.
  const std::vector<std::string>& head(std::size_t place) const { return head_[place]; }
  /// What the first rows say, where `usual` is what the training rows had. It is `detect` if that is open.
  DecimalMark decimal_mark(std::size_t place, DecimalMark usual) const;

  /// Throws an Error if two columns have the name.
  std::optional<std::size_t> find(const std::string& name) const;
  /// Throws an Error that names all the columns that are not there.
  std::vector<std::size_t> places_of(const std::vector<std::string>& names) const;

  /// The rows that are not blank, or the first `most` of them.
  Reader<TextRows> blocks(std::uint64_t most = UINT64_MAX) const;
  Reader<std::string> rows() const;

 private:
  void read_head();

  std::string path_;
  TableFormat format_;
  TableLayout layout_;
  std::vector<std::string> keys_;  // Of the names.
  std::vector<std::string> nested_columns_;
  std::optional<Reader<std::string>> parquet_lines_;
  std::vector<std::vector<std::string>> head_;
  std::vector<DecimalMark> decimal_marks_;
};

// The two formats.

/// Throws an Error if the file is empty. If no row has a sought name, the first full one passes for the
/// header.
TableLayout find_csv_layout(const std::string& path, const std::string& encoding,
                            const SoughtColumns& sought);
Reader<TextRows> csv_blocks(const std::string& path, const std::string& encoding, const TableLayout& layout,
                            std::uint64_t most);

struct ParquetLines {
  std::vector<std::string> names;
  std::vector<std::string> nested_columns;
  Reader<std::string> lines;  ///< Each row as a CSV file with commas would have it.
};

bool is_parquet(const std::string& path);
ParquetLines parquet_lines(const std::string& path);

}  // namespace millstream::detail
