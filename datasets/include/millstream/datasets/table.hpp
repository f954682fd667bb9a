#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "millstream/datasets/ctr.hpp"

namespace millstream {
namespace detail {
struct Encoding;
}  // namespace detail

enum class DecimalMark : std::uint8_t { detect, point, comma };
enum class DateOrder : std::uint8_t { detect, day_first, month_first };

/// How a CSV or TSV file is written, for what the file itself may leave open.
struct TableFormat {
  std::string encoding;                       ///< Any that iconv knows; by default UTF-8.
  DecimalMark decimal = DecimalMark::detect;  ///< Decides what 1,234 and 1.234 mean.
  DateOrder date_order = DateOrder::detect;   ///< Decides what 01/02/2024 means.
};

/// Counts the values of a table that its encoder did not meet in the training rows. For a number, those are
/// the values outside the training rows' range.
class UnseenValues {
 public:
  struct Column {
    std::string name;
    double share = 0;     ///< Of the rows that have been read.
    double expected = 0;  ///< An estimate of that share for new rows that resemble the training rows.
  };

  /// The columns that the encoder reads, or none if no row of a table has been read.
  std::vector<Column> columns() const;

 private:
  friend class TableEncoder;

  std::vector<Column> columns_;
  std::vector<std::atomic<std::uint64_t>> counts_;
  std::atomic<std::uint64_t> rows_ = 0;
};

struct TableReading {
  TableFormat format;
  /// If it is set, the reader counts here. Give each reader its own.
  std::shared_ptr<UnseenValues> unseen;
};

/// Turns the rows of a CSV, TSV or Parquet file into samples for the click-through model. `prepare_table`
/// makes one. Copies are cheap, and any number of threads may use one.
class TableEncoder {
 public:
  static constexpr const char* file_name = "data.encoders.txt";

  explicit TableEncoder(std::shared_ptr<const detail::Encoding> encoding) : encoding_(std::move(encoding)) {}
  static TableEncoder load(const std::filesystem::path& path);
  /// Reads what `text()` gave. `name` is what errors call the text.
  static TableEncoder parse(std::string_view text, const std::string& name);
  std::string text() const;

  CtrDimensions dimensions() const;
  /// Streams the rows. Columns are matched by name, and the header is read and checked at once.
  Reader<CtrSample> samples(const std::string& table, Clicks clicks = Clicks::binary,
                            const TableReading& reading = {}) const;

 private:
  std::shared_ptr<const detail::Encoding> encoding_;
};

enum class ColumnKind : std::uint8_t { number, category, time, left_out, label };

/// "number", "category", "time", "left out" or "label".
std::string to_string(ColumnKind kind);

struct TableColumn {
  std::string name;
  ColumnKind kind = ColumnKind::left_out;
  std::string note;  ///< In a result: what was found in the column, in words for people.
};

/// Which rows become the test set.
enum class TestSplit : std::uint8_t {
  automatic,  ///< The latest if there is a time, and otherwise random ones.
  last,       ///< Those at the end of the file.
  random,
};

struct TableOptions {
  std::string label;
  /// The label that counts as 1, while every other counts as 0. Without it, labels must be 0 and 1, true and
  /// false, or yes and no.
  std::string positive;
  /// Columns whose kind is not to be decided from their values. The first time among them orders the rows.
  std::vector<TableColumn> columns;
  /// Leaves out the columns that `columns` does not name, and passes over those that the file lacks.
  bool only_these_columns = false;
  /// Each names two or more columns, whose combination is a further category.
  std::vector<std::vector<std::string>> crosses;
  /// The columns' names, for a file that has no header.
  std::vector<std::string> header;
  TableFormat format;

  TestSplit split = TestSplit::automatic;
  std::uint64_t seed = 0;  ///< Of a random split.
  /// By default a fifth of the rows, and at most 100,000.
  std::optional<std::int64_t> test_rows;
  /// Reads only as many rows from the start of the file as the two sets need.
  std::optional<std::int64_t> train_rows;

  /// The encoder learns from an even sample of at most about this many rows. Less than 1,000 counts as that.
  std::int64_t encoder_rows = 500'000;
  /// A category with fewer training rows shares an index with the other rare ones. By default from 2 to
  /// 10, by the size of the table, and 1 if it has under 200 training rows.
  std::optional<int> min_count;
  /// No more of a column's categories get an index of their own. The rest are hashed.
  int max_categories = 10'000;
  /// A number is cut into about this many ranges, which hold equally many training rows.
  int buckets = 8;
};

/// The options for the training file of Kaggle's Avazu competition.
TableOptions avazu_options();
/// The options for Criteo's click logs, which have no header and are in the order of time.
TableOptions criteo_options();

struct PreparedTable {
  CtrDimensions dimensions;
  std::int64_t test_rows = 0;
  std::int64_t train_rows = 0;
  std::int64_t skipped_rows = 0;
  std::string split;                  ///< How the test rows were chosen, in words for people.
  std::vector<TableColumn> columns;   ///< In the file's order, and then the crosses.
  std::vector<std::string> warnings;  ///< Decisions that the table's values leave in doubt.
};

/// Writes train.txt, test.txt, infer.txt (the test rows without labels), the encoder and, last, the meta
/// file. It reads the table twice, on all cores, and its memory does not grow with the file. After an Error
/// in the data, the folder holds no new file.
///
///     prepare_table("orders.csv", "prepared", {.label = "returned", .crosses = {{"country", "product"}}});
PreparedTable prepare_table(const std::string& table, const std::filesystem::path& folder,
                            const TableOptions& options, const OpenOptions& open = {});

namespace detail {
/// Whether the file starts as a table does, and not with a line for `ctr_lines`.
bool starts_like_a_table(const std::string& path);
}  // namespace detail
}  // namespace millstream
