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

/// The decimal separator of a table's numbers.
enum class DecimalMark : std::uint8_t {
  detect,  ///< Infers the mark from the first 1,000 rows. An ambiguity that remains is an Error.
  point,   ///< `1.234` is a fraction, and `1,234` is over a thousand.
  comma    ///< `1,234` is a fraction, and `1.234` is over a thousand.
};

/// The order of the day and the month in a date that ends with its year.
enum class DateOrder : std::uint8_t {
  detect,      ///< Infers the order from a day above 12. An ambiguity that remains is an Error.
  day_first,   ///< `01/02/2024` is the first of February.
  month_first  ///< `01/02/2024` is the second of January.
};

/// Settles what a CSV or TSV file may leave ambiguous.
struct TableFormat {
  std::string encoding;                       ///< Any text encoding that iconv knows; by default, UTF-8.
  DecimalMark decimal = DecimalMark::detect;  ///< Decides what `1,234` and `1.234` mean.
  DateOrder date_order = DateOrder::detect;   ///< Decides what `01/02/2024` means.
};

/// Counts the values of a table that its encoder did not meet in training: new categories, and numbers
/// outside the range of the training rows. A high share suggests that a column's units or codes have changed.
/// Pass one to `TableEncoder::samples` in `TableReading::unseen`, and call `columns()` after reading.
class UnseenValues {
 public:
  /// The share of unseen values in one column.
  struct Column {
    std::string name;
    double share = 0;     ///< The fraction of the rows read so far, from 0 to 1, whose value was unseen.
    double expected = 0;  ///< The fraction to expect of new rows that resemble the training rows.
  };

  /// Returns an entry for each column that the encoder reads, or nothing if no row has been read yet.
  std::vector<Column> columns() const;

 private:
  friend class TableEncoder;

  std::vector<Column> columns_;
  std::vector<std::atomic<std::uint64_t>> counts_;
  std::atomic<std::uint64_t> rows_ = 0;
};

/// Options for `TableEncoder::samples`.
struct TableReading {
  TableFormat format;
  /// Where the reader counts unseen values, if it is set. Making a reader resets the counts, so give each
  /// reader a counter of its own.
  std::shared_ptr<UnseenValues> unseen;
};

/// Turns the rows of a CSV, TSV or Parquet file into samples for the click-through model. `prepare_table`
/// learns an encoder and saves it. Copies are cheap, and any number of threads may use one encoder.
///
///     TableEncoder::load("prepared/data.encoders.txt").samples("last_week.csv") | batch(256)
class TableEncoder {
 public:
  /// The name of the encoder's file in a prepared folder.
  static constexpr const char* file_name = "data.encoders.txt";

  /// For the library's own use. Programs get an encoder from `load` or `parse`.
  explicit TableEncoder(std::shared_ptr<const detail::Encoding> encoding) : encoding_(std::move(encoding)) {}
  /// Reads the encoder's file that `prepare_table` or `prepare_avazu` wrote.
  /// Throws an Error if the file is missing, damaged or from a later release.
  static TableEncoder load(const std::filesystem::path& path);
  /// Makes an encoder from the result of `text()`. Errors refer to the text as `name`.
  static TableEncoder parse(std::string_view text, const std::string& name);
  /// Returns the contents of the encoder's file, which `parse` reads back.
  std::string text() const;

  /// Returns the widths of the two sparse inputs in this encoder's samples.
  CtrDimensions dimensions() const;
  /// Streams a CtrSample for each row of the file `table`. Columns are matched by name, in any order, and
  /// others are ignored. With `Clicks::ignored`, the table needs no label. This call reads the header, and
  /// throws an Error if a column is missing. A row that cannot be encoded is a bad sample.
  Reader<CtrSample> samples(const std::string& table, Clicks clicks = Clicks::binary,
                            const TableReading& reading = {}) const;

 private:
  std::shared_ptr<const detail::Encoding> encoding_;
};

/// How an encoder uses a column of a table.
enum class ColumnKind : std::uint8_t {
  number,    ///< The model gets the range in which the value lies, and that range's rank.
  category,  ///< The model gets an index for each distinct value. Rare values share one index.
  time,      ///< The model gets the hour and the weekday. A time may also decide which rows are tested on.
  left_out,  ///< The model does not see the column.
  label      ///< The column that the model predicts.
};

/// Returns "number", "category", "time", "left out" or "label".
std::string to_string(ColumnKind kind);

/// A column and its kind: either chosen in `TableOptions::columns`, or reported in `PreparedTable::columns`.
struct TableColumn {
  std::string name;
  ColumnKind kind = ColumnKind::left_out;
  std::string note;  ///< What `prepare_table` found in the column, in words for people. Options ignore it.
};

/// Which rows of a table become the test set.
enum class TestSplit : std::uint8_t {
  automatic,  ///< The latest rows if the table has a column of times, and otherwise random rows.
  last,       ///< The rows at the end of the file.
  random,     ///< Random rows, even if the table has a column of times.
};

/// Options for `prepare_table`. Only `label` is required.
struct TableOptions {
  /// The name of the column to predict.
  std::string label;
  /// The label value that counts as 1, while every other value counts as 0. If it is empty, the labels must
  /// be 0 and 1, true and false, yes and no, or the first letters of those words.
  std::string positive;
  /// Columns whose kind you choose, instead of having it inferred from their values. The first column of
  /// times among them orders the rows for `TestSplit::automatic`.
  std::vector<TableColumn> columns;
  /// Leaves out every column that `columns` does not name, and allows the file to lack some that it names.
  bool only_these_columns = false;
  /// Feature crosses. Each names two or more columns, whose combined value becomes a category of the model's
  /// wide input. A number takes part with its range.
  std::vector<std::vector<std::string>> crosses;
  /// The names of the columns, in order, for a file that has no header.
  std::vector<std::string> header;
  TableFormat format;

  TestSplit split = TestSplit::automatic;
  std::uint64_t seed = 0;  ///< Decides which rows a random split tests on.
  /// The size of the test set. By default it is a fifth of the rows, and at most 100,000.
  std::optional<std::int64_t> test_rows;
  /// The size of the training set; by default, all other rows. If it is set, only as many rows are read from
  /// the start of the file as the two sets need.
  std::optional<std::int64_t> train_rows;

  /// About the most rows that the encoder learns from. A longer table is sampled evenly, down to between half
  /// this many rows and this many, and to at most 16 million cells. A value below 1,000 counts as 1,000.
  std::int64_t encoder_rows = 500'000;
  /// The training rows that a category needs to get an index of its own. The default is one for every 10,000
  /// training rows, but from 2 to 10; with under 200 training rows, it is 1.
  std::optional<int> min_count;
  /// The most categories of one column that get an index of their own. If more reach `min_count`, the
  /// commonest are kept, and the rest are hashed into the wide input.
  int max_categories = 10'000;
  /// The most ranges that a column of numbers is cut into. They hold about equally many training rows.
  int buckets = 8;
};

/// Returns the options of `prepare_table` for the training file of Kaggle's Avazu competition. The label is
/// `click`, `hour` orders the rows, `id` is left out, and the other 21 columns are categories.
TableOptions avazu_options();
/// Returns the options of `prepare_table` for Criteo's click logs, which need no header. The columns are
/// `label`, the numbers `I1` to `I13` and the categories `C1` to `C26`. The last rows are the test set,
/// because the logs are in order of time.
TableOptions criteo_options();

/// What `prepare_table` wrote, and what it decided.
struct PreparedTable {
  CtrDimensions dimensions;
  std::int64_t test_rows = 0;
  std::int64_t train_rows = 0;
  std::int64_t skipped_rows = 0;      ///< The bad rows that were left out under `OnError::skip`.
  std::string split;                  ///< How the test rows were chosen, in words for people.
  std::vector<TableColumn> columns;   ///< Each column's kind, in the file's order, and then the crosses.
  std::vector<std::string> warnings;  ///< Doubts about the data or the decisions, to show to the user.
};

/// Prepares a CSV, TSV or Parquet file for the click-through model, as `millstream prepare table` does. It
/// splits the rows into a training set and a test set, and learns a TableEncoder from the training rows.
///
/// `folder` gets `train.txt` and `test.txt` for `ctr_lines`, `infer.txt` with the test rows but no labels,
/// the encoder's file and, last, the meta file. After an Error in the data, the folder holds no new file.
/// The table is read twice, in parallel, and memory use does not grow with its size. `open` sets the threads
/// and what a bad row does.
///
///     prepare_table("orders.csv", "prepared", {.label = "returned", .crosses = {{"country", "product"}}});
PreparedTable prepare_table(const std::string& table, const std::filesystem::path& folder,
                            const TableOptions& options, const OpenOptions& open = {});

namespace detail {
/// Whether the file starts as a table does, and not with a line for `ctr_lines`.
bool starts_like_a_table(const std::string& path);
}  // namespace detail
}  // namespace millstream
