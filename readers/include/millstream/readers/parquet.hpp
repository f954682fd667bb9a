#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "millstream/pipeline/reader.hpp"
#include "millstream/pipeline/record.hpp"

namespace millstream {

/// The options of `parquet_rows`.
struct ParquetOptions {
  /// The columns to fetch, or members of them such as `objects.area`. By default, all columns are read.
  std::vector<std::string> columns;
  /// The value that replaces a null number, and fills a null list of fixed size. If it is set, any other null
  /// text, bytes or list becomes empty. Otherwise a null stays a null field, which no batch can hold.
  std::optional<double> fill_nulls;
  /// The number of row groups that are read side by side, up to 256. The order of the rows depends on it, and
  /// a multiple of the number of ranks is best. 0 means 1, which keeps the stored order, or under
  /// `shuffle(n)` 16, 8 or 4, by the number and size of the row groups.
  std::size_t strands = 0;
};

/// A source of the rows of Parquet files, with a field for each column. `files` are paths, URLs or patterns
/// for `glob_files`. Their footers are read during this call, which throws an `Error` for a column of
/// decimals or uint64, or one that differs between the files. Errors name a row by its file and its number
/// there.
///
/// - A number keeps its type, text is a `std::string`, and bytes are `SharedBytes`.
/// - A list of numbers is a `Ragged`, or a `Tensor` if its size is fixed.
/// - A list of texts is a vector of strings, and a list of lists of numbers is a vector of vectors of int64
///   or double. Any other list is a `LooseList`.
/// - Each member of a struct is the field `<column>.<member>`, but a Hugging Face image is one `FileBytes`.
///
/// A `shuffle(n)` after the source shuffles the row groups too, and lets each rank fetch only its own.
///
///     parquet_rows({"train-*.parquet"}, {.columns = {"image", "label"}}) | shuffle(2000) | decode_image()
Reader<Record> parquet_rows(const std::vector<std::string>& files, const ParquetOptions& options = {});

/// The class names that Hugging Face has stored for a `ClassLabel` column, indexed by label. If `file` is a
/// pattern, its first match is read. Throws an `Error` if the column has no names.
std::vector<std::string> parquet_class_names(const std::string& file, const std::string& column = "label");

/// A list from a Parquet file that a batch cannot hold, because it contains a null, is nested too deeply, or
/// holds bytes. Convert or remove such a field in a `map` before `batch`.
struct LooseList {
  /// The size that counts against the memory limit.
  std::size_t bytes() const;

  std::vector<FieldValue> items;
  std::string type;  ///< The type of the column that the list came from, such as `list<int64>`.
};

/// Throws an `Error` that names the list's type, since a batch cannot hold a `LooseList`.
void columns(const LooseList& list, Columns& out, std::string_view name);

namespace detail {

class ParquetFooter;
class ParquetInput;
/// Reads a footer, with some copy of Arrow. The result does not refer to the input.
using ParquetLibrary = std::shared_ptr<const ParquetFooter>(ParquetInput& input);

// For a binding that brings its own Arrow. See parquet_library.hpp.
Reader<Record> parquet_rows(const std::vector<std::string>& files, const ParquetOptions& options,
                            ParquetLibrary* library);
std::vector<std::string> parquet_class_names(const std::string& file, const std::string& column,
                                             ParquetLibrary* library);

}  // namespace detail
}  // namespace millstream
